;;; driver.el --- Run gptel's tool loop, and print the lines that launch.py reads  -*- lexical-binding: t -*-

(require 'gptel)
(require 'gptel-anthropic)
(require 'gptel-gemini)
(require 'gptel-openai)
(require 'gptel-openai-responses)

(defconst driver-backends
  '(("chat" . gptel-make-openai)
    ("responses" . gptel-make-openai-responses)
    ("messages" . gptel-make-anthropic)
    ("gemini" . gptel-make-gemini)))

(defun driver-report (&rest line)
  (princ (concat (json-encode line) "\n")))

(defconst driver-weather
  (gptel-make-tool
   :name "weather"
   :description "Tells the weather."
   :args '((:name "city" :type string :description "Where." :optional t)
           (:name "days" :type integer :description "How long." :optional t))
   :function (lambda (&optional city days)
               (driver-report :ran (list :city city :days days))
               "4 C in Oslo")))

(defun driver-loop (api streams url)
  "Ask the provider at URL, and wait until gptel has no request under way."
  (let* ((gptel-backend (funcall (cdr (assoc api driver-backends)) "scripted"
                                 :protocol "http" :host (string-remove-prefix "http://" url)
                                 :key "none" :models '((m :capabilities (tool-use))) :stream t))
         (gptel-model 'm)
         (gptel-tools (list driver-weather))
         (gptel-stream streams)
         (said "")
         (machine (gptel-request "go"
                    :stream streams
                    :callback (lambda (piece _info)
                                (when (stringp piece) (setq said (concat said piece)))))))
    (while (process-list)
      (accept-process-output nil 0.05))
    (if-let* ((failure (plist-get (gptel-fsm-info machine) :error)))
        (driver-report :error (format "%s" failure))
      (driver-report :said said))))

(pcase-let ((`(,api ,delivery . ,urls) command-line-args-left))
  (dolist (url urls)
    (driver-loop api (equal delivery "streamed") url))
  (kill-emacs 0))
