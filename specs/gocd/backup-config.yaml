paths:
  /go/api/config/backup:
    get:
      operationId: get_backup_config
      tags: [backup-config]
      summary: Get the backup schedule
      description: Answers with defaults when nothing is configured.
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/BackupConfig'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_backup_config
      tags: [backup-config]
      summary: Set the backup schedule
      description: 'Does the same as the PUT: an existing schedule is replaced.'
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BackupConfig'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/BackupConfig'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_backup_config
      tags: [backup-config]
      summary: Replace the backup schedule
      description: Fields left out are reset. No ETag guards the write.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BackupConfig'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/BackupConfig'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_backup_config
      tags: [backup-config]
      summary: Delete the backup schedule
      description: Gives 404 when nothing is configured.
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
    BackupConfig:
      type: object
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        schedule:
          type: string
          nullable: true
          description: A Quartz cron expression.
        post_backup_script:
          type: string
          nullable: true
          description: A program that the server runs after each backup.
        email_on_success: {type: boolean}
        email_on_failure: {type: boolean}
        errors: {$ref: '#/components/schemas/FieldErrors'}
