paths:
  /go/api/elastic/profiles:
    get:
      operationId: list_elastic_profiles
      tags: [elastic-profiles]
      summary: List elastic agent profiles
      description: >-
        Holds only those that the role policy lets the caller view, so an empty list does not mean that there are
        none.
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/ElasticProfileList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_elastic_profile
      tags: [elastic-profiles]
      summary: Create an elastic agent profile
      description: Gives 500 when the plugin is not installed.
      x-effect: configure
      x-least-role: policy-administer
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ElasticProfile'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/ElasticProfile'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/elastic/profiles/{profile_id}:
    get:
      operationId: get_elastic_profile
      tags: [elastic-profiles]
      summary: Get an elastic agent profile
      x-effect: read
      x-least-role: policy-view
      parameters:
        - {name: profile_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/ElasticProfile'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_elastic_profile
      tags: [elastic-profiles]
      summary: Replace an elastic agent profile
      description: Gives 500 when the plugin is not installed. The id cannot change, and its case must match the path.
      x-effect: configure
      x-least-role: policy-administer
      parameters:
        - {name: profile_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ElasticProfile'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/ElasticProfile'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_elastic_profile
      tags: [elastic-profiles]
      summary: Delete an elastic agent profile
      x-effect: delete
      x-least-role: policy-administer
      parameters:
        - {name: profile_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ElasticProfileList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [profiles]
          properties:
            profiles: {type: array, items: {$ref: '#/components/schemas/ElasticProfile'}}
    ElasticProfile:
      type: object
      description: The kind of elastic agent that a job asks for.
      required: [id, cluster_profile_id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        cluster_profile_id: {type: string}
        properties: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
