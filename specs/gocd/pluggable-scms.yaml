paths:
  /go/api/admin/scms:
    get:
      operationId: list_scms
      tags: [pluggable-scms]
      summary: List the SCMs that plugins provide
      x-effect: read
      x-least-role: any-group-admin
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/PluggableScmList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_scm
      tags: [pluggable-scms]
      summary: Create an SCM
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: any-group-admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PluggableScm'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/PluggableScm'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/scms/{material_name}:
    get:
      operationId: get_scm
      tags: [pluggable-scms]
      summary: Get an SCM
      description: The path takes its name, while pipelines refer to its id.
      x-effect: read
      x-least-role: any-group-admin
      parameters:
        - {name: material_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/PluggableScm'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_scm
      tags: [pluggable-scms]
      summary: Replace an SCM
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: any-group-admin
      parameters:
        - {name: material_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PluggableScm'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/PluggableScm'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_scm
      tags: [pluggable-scms]
      summary: Delete an SCM
      x-effect: delete
      x-least-role: any-group-admin
      parameters:
        - {name: material_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/scms/{material_name}/usages:
    get:
      operationId: list_scm_usages
      tags: [pluggable-scms]
      summary: List the pipelines that use an SCM
      x-effect: read
      x-least-role: any-group-admin
      parameters:
        - {name: material_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/PipelineUsageList'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PluggableScmList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [scms]
          properties:
            scms: {type: array, items: {$ref: '#/components/schemas/PluggableScm'}}
    PluggableScm:
      type: object
      description: A source repository that a plugin polls.
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        name: {type: string}
        auto_update: {type: boolean}
        origin: {$ref: '#/components/schemas/Origin'}
        plugin_metadata: {$ref: '#/components/schemas/PluginMetadata'}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
