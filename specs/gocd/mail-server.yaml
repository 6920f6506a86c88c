paths:
  /go/api/config/mailserver:
    get:
      operationId: get_mail_server
      tags: [mail-server]
      summary: Get the SMTP settings
      description: Gives 404 when nothing is configured.
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MailServer'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_mail_server
      tags: [mail-server]
      summary: Set the SMTP settings
      description: 'Does the same as the PUT: existing settings are replaced.'
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/MailServer'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MailServer'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_mail_server
      tags: [mail-server]
      summary: Replace the SMTP settings
      description: Credentials left out are removed. No ETag guards the write.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/MailServer'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MailServer'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_mail_server
      tags: [mail-server]
      summary: Delete the SMTP settings
      x-effect: delete
      x-least-role: admin
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    MailServer:
      type: object
      required: [hostname, port]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        hostname: {type: string}
        port: {type: integer, format: int64}
        tls: {type: boolean}
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never returned. Send this or `encrypted_password`, not both.
        encrypted_password: {type: string, nullable: true}
        sender_email: {type: string}
        admin_email: {type: string}
        errors: {$ref: '#/components/schemas/FieldErrors'}
