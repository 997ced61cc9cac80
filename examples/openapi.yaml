openapi: 3.1.0
info: {title: Notes, version: "1"}
servers:
  - url: https://example.org/v1
paths:
  /notes/{title}:
    parameters:
      - {name: title, in: path, required: true, schema: {type: string}}
    get:
      summary: Read a note.
    put:
      operationId: save_note
      summary: Write a note.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                text: {type: string}
              required: [text]
