paths:
  /go/api/admin/security/auth_configs:
    get:
      operationId: list_auth_configs
      tags: [auth-configs]
      summary: List authorization configs
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/AuthConfigList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_auth_config
      tags: [auth-configs]
      summary: Create an authorization config
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AuthConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/AuthConfig'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/security/auth_configs/{auth_config_id}:
    get:
      operationId: get_auth_config
      tags: [auth-configs]
      summary: Get an authorization config
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: auth_config_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/AuthConfig'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_auth_config
      tags: [auth-configs]
      summary: Replace an authorization config
      description: The id cannot change, and its case must match the path.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: auth_config_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AuthConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/AuthConfig'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_auth_config
      tags: [auth-configs]
      summary: Delete an authorization config
      description: Revokes every access token that was made through it.
      x-effect: delete
      x-least-role: admin
      parameters:
        - {name: auth_config_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    AuthConfigList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [auth_configs]
          properties:
            auth_configs: {type: array, items: {$ref: '#/components/schemas/AuthConfig'}}
    AuthConfig:
      type: object
      description: The settings with which a plugin logs users in.
      required: [id, plugin_id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        plugin_id: {type: string}
        allow_only_known_users_to_login: {type: boolean}
        properties: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
