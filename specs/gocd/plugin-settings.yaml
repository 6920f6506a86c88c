paths:
  /go/api/admin/plugin_settings:
    post:
      operationId: create_plugin_settings
      tags: [plugin-settings]
      summary: Give a plugin its settings
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PluginSettings'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PluginSettings'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/plugin_settings/{plugin_id}:
    get:
      operationId: get_plugin_settings
      tags: [plugin-settings]
      summary: Get a plugin's settings
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: plugin_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PluginSettings'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_plugin_settings
      tags: [plugin-settings]
      summary: Replace a plugin's settings
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: plugin_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PluginSettings'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PluginSettings'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PluginSettings:
      type: object
      required: [plugin_id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        plugin_id: {type: string}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
