paths:
  /go/api/admin/artifact_stores:
    get:
      operationId: list_artifact_stores
      tags: [artifact-stores]
      summary: List artifact stores
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ArtifactStoreList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_artifact_store
      tags: [artifact-stores]
      summary: Create an artifact store
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ArtifactStore'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ArtifactStore'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/artifact_stores/{store_id}:
    get:
      operationId: get_artifact_store
      tags: [artifact-stores]
      summary: Get an artifact store
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: store_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ArtifactStore'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_artifact_store
      tags: [artifact-stores]
      summary: Replace an artifact store
      description: Fails unless the plugin is installed. The id cannot change.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: store_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ArtifactStore'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ArtifactStore'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_artifact_store
      tags: [artifact-stores]
      summary: Delete an artifact store
      x-effect: delete
      x-least-role: admin
      parameters:
        - {name: store_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ArtifactStoreList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [artifact_stores]
          properties:
            artifact_stores: {type: array, items: {$ref: '#/components/schemas/ArtifactStore'}}
    ArtifactStore:
      type: object
      description: A place outside GoCD where a plugin keeps artifacts.
      required: [id, plugin_id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        plugin_id: {type: string}
        properties: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
