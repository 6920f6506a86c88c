paths:
  /go/api/version:
    get:
      operationId: get_version
      tags: [version]
      summary: Get the server's version
      description: Needs no credentials, but wrong ones give 401.
      x-effect: read
      x-least-role: anonymous
      responses:
        '200':
          description: The version. The reply has no `Content-Type`.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ServerVersion'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/v1/health:
    get:
      operationId: get_health
      tags: [server-health]
      summary: Check that the server is up
      description: Says `OK` in maintenance mode and during a backup too.
      x-effect: read
      x-least-role: anonymous
      responses:
        '200':
          description: The server is up.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ServerHealth'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/server_health_messages:
    get:
      operationId: list_health_messages
      tags: [server-health]
      summary: List the server's current errors and warnings
      description: 'Not filtered by permission: any user sees the names and material URLs in them.'
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: The messages.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {type: array, items: {$ref: '#/components/schemas/HealthMessage'}}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/apis:
    get:
      operationId: list_apis
      tags: [server]
      summary: List the routes that the server serves, with their media types
      description: >-
        Paths are the server's inner ones, so a few differ from those that a client sends. Artifacts and config.xml
        are not listed.
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: One entry for each method, path and media type.
          content:
            application/vnd.go.cd.v2+json:
              schema: {type: array, items: {$ref: '#/components/schemas/ApiRoute'}}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ServerVersion:
      type: object
      required: [version]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        version: {type: string}
        build_number: {type: string}
        git_sha: {type: string}
        full_version: {type: string}
        commit_url: {type: string}
    ServerHealth:
      type: object
      required: [health]
      properties:
        health: {type: string, enum: [OK]}
    HealthMessage:
      type: object
      required: [message, level]
      properties:
        message: {type: string}
        detail: {type: string, nullable: true}
        level: {$ref: '#/components/schemas/HealthLevel'}
        time: {type: string, format: date-time, nullable: true}
    HealthLevel:
      type: string
      enum: [OK, WARNING, ERROR]
    ApiRoute:
      type: object
      required: [method, path, version]
      properties:
        method:
          type: string
          description: In lower case.
        path:
          type: string
          description: Without `/go`, and with parameters written as `:name`.
        version:
          type: string
          description: The media type that the route accepts.
        path_params: {type: array, items: {type: string}}
        deprecation_info: {$ref: '#/components/schemas/ApiDeprecation'}
    ApiDeprecation:
      type: object
      required: [is_deprecated]
      properties:
        is_deprecated: {type: boolean}
        deprecated_api_version: {type: string, nullable: true}
        successor_api_version: {type: string, nullable: true}
        deprecated_in: {type: string, nullable: true}
        removal_in: {type: string, nullable: true}
        replacement_suggestion: {type: string}
