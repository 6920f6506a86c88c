paths:
  /go/api/admin/config/server/default_job_timeout:
    get:
      operationId: get_default_job_timeout
      tags: [default-job-timeout]
      summary: Get how long a silent job may run
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/DefaultJobTimeout'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_default_job_timeout
      tags: [default-job-timeout]
      summary: Set how long a silent job may run
      description: Does the same as the PUT.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/DefaultJobTimeoutUpdate'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/DefaultJobTimeout'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_default_job_timeout
      tags: [default-job-timeout]
      summary: Change how long a silent job may run
      description: No ETag guards the write.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/DefaultJobTimeoutUpdate'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/DefaultJobTimeout'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    DefaultJobTimeout:
      type: object
      required: [default_job_timeout]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        default_job_timeout:
          type: string
          description: Minutes without output after which a job is cancelled; `0` means never.
    DefaultJobTimeoutUpdate:
      type: object
      required: [default_job_timeout]
      properties:
        default_job_timeout: {$ref: '#/components/schemas/DefaultJobTimeoutMinutes'}
    DefaultJobTimeoutMinutes:
      description: Minutes, as a number or as text; 0 means never.
      oneOf:
        - {type: integer, format: int64}
        - {type: string}
