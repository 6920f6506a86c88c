paths:
  /go/api/admin/secret_configs:
    get:
      operationId: list_secret_configs
      tags: [secret-configs]
      summary: List secret configs
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/SecretConfigList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_secret_config
      tags: [secret-configs]
      summary: Create a secret config
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SecretConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/SecretConfig'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/secret_configs/{config_id}:
    get:
      operationId: get_secret_config
      tags: [secret-configs]
      summary: Get a secret config
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: config_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/SecretConfig'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_secret_config
      tags: [secret-configs]
      summary: Replace a secret config
      description: Fails unless the plugin is installed. The id cannot change.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: config_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SecretConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/SecretConfig'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_secret_config
      tags: [secret-configs]
      summary: Delete a secret config
      description: Succeeds even while a pipeline refers to it.
      x-effect: delete
      x-least-role: admin
      parameters:
        - {name: config_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    SecretConfigList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [secret_configs]
          properties:
            secret_configs: {type: array, items: {$ref: '#/components/schemas/SecretConfig'}}
    SecretConfig:
      type: object
      description: A store in which a plugin looks up secrets.
      required: [id, plugin_id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        plugin_id: {type: string}
        description: {type: string, nullable: true}
        properties: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        rules:
          type: array
          items: {$ref: '#/components/schemas/ReferenceRule'}
          description: What may use its secrets. With no rule, nothing.
        errors: {$ref: '#/components/schemas/FieldErrors'}
