paths:
  /go/api/admin/config/server/artifact_config:
    get:
      operationId: get_artifacts_config
      tags: [artifacts-config]
      summary: Get where the server keeps artifacts and when it purges them
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ArtifactsConfig'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_artifacts_config
      tags: [artifacts-config]
      summary: Replace the artifact directory and purge settings
      x-effect: configure
      x-least-role: admin
      parameters:
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ArtifactsConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ArtifactsConfig'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ArtifactsConfig:
      type: object
      required: [artifacts_dir]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        artifacts_dir: {type: string}
        purge_settings: {$ref: '#/components/schemas/PurgeSettings'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PurgeSettings:
      type: object
      description: Absent when the server never purges artifacts.
      properties:
        purge_start_disk_space:
          type: number
          format: double
          description: Purging starts when free space falls below this many gigabytes.
        purge_upto_disk_space:
          type: number
          format: double
          description: Purging stops when this many gigabytes are free.
        errors: {$ref: '#/components/schemas/FieldErrors'}
