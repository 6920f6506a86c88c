paths:
  /go/api/backups:
    post:
      operationId: start_backup
      tags: [backups]
      summary: Start a backup of the server
      description: While it runs, nearly every other route answers 503, reads included.
      x-effect: act
      x-least-role: admin
      x-accept: application/vnd.go.cd.v2+json
      parameters:
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '202':
          description: Accepted, with no body.
          headers:
            Location:
              description: The path of the new backup, which ends in its id.
              schema: {type: string}
            Retry-After:
              description: Seconds to wait before asking for its status.
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/backups/{backup_id}:
    get:
      operationId: get_backup
      tags: [backups]
      summary: Get the status of a backup
      description: The status can read `ERROR` and still end as `COMPLETED`. A backup is over when `running` gives 404.
      x-effect: read
      x-least-role: admin
      parameters:
        - name: backup_id
          in: path
          required: true
          description: A number, or `running` for the backup under way.
          schema: {type: string}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Backup'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    Backup:
      type: object
      required: [status]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        status: {type: string, enum: [IN_PROGRESS, COMPLETED, ERROR, ABORTED]}
        progress_status: {type: string, enum: [STARTING, CREATING_DIR, BACKUP_VERSION_FILE, BACKUP_CONFIG, BACKUP_WRAPPER_CONFIG, BACKUP_CONFIG_REPO, BACKUP_DATABASE, POST_BACKUP_SCRIPT_START, POST_BACKUP_SCRIPT_COMPLETE]}
        message: {type: string, nullable: true}
        time: {type: string, format: date-time}
        path:
          type: string
          nullable: true
          description: The directory on the server that holds the backup.
        user: {$ref: '#/components/schemas/BackupUser'}
    BackupUser:
      type: object
      description: Who started a backup.
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        login_name: {type: string, nullable: true}
