;;; ask.el --- Ask through the backend that is given as an argument  -*- lexical-binding: t -*-

(require 'gptel)
(require 'gptel-gemini)
(require 'gptel-openai)
(require 'gptel-openai-responses)

(defconst ask-weather
  (gptel-make-tool
   :name "sky.weather"
   :description "Tells the weather."
   :args '((:name "city" :type string :description "Where.")
           (:name "days" :type integer :description "How long." :optional t))
   :function (lambda (city &optional days) (format "4 C in %s for %s days" city days))))

(pcase-let* ((`(,setting ,delivery ,schema) command-line-args-left)
             (gptel-backend (eval (read setting) t))
             (gptel-model (car (gptel-backend-models gptel-backend)))
             (gptel-tools (unless schema (list ask-weather))))
  (gptel-request "Is it dry?"
    :stream (equal delivery "streamed")
    :schema schema
    :callback (lambda (piece _info) (when (stringp piece) (princ piece))))
  (while (process-list)
    (accept-process-output nil 0.05))
  (kill-emacs 0))
