paths:
  /go/api/admin/elastic/cluster_profiles:
    get:
      operationId: list_cluster_profiles
      tags: [cluster-profiles]
      summary: List cluster profiles
      description: >-
        Holds only those that the role policy lets the caller view, so an empty list does not mean that there are
        none.
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ClusterProfileList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_cluster_profile
      tags: [cluster-profiles]
      summary: Create a cluster profile
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: policy-administer
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ClusterProfile'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ClusterProfile'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/elastic/cluster_profiles/{cluster_id}:
    get:
      operationId: get_cluster_profile
      tags: [cluster-profiles]
      summary: Get a cluster profile
      x-effect: read
      x-least-role: policy-view
      parameters:
        - {name: cluster_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ClusterProfile'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_cluster_profile
      tags: [cluster-profiles]
      summary: Replace a cluster profile
      description: Fails unless the plugin is installed. The id cannot change, and its case must match the path.
      x-effect: configure
      x-least-role: policy-administer
      parameters:
        - {name: cluster_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ClusterProfile'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/ClusterProfile'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_cluster_profile
      tags: [cluster-profiles]
      summary: Delete a cluster profile
      x-effect: delete
      x-least-role: policy-administer
      parameters:
        - {name: cluster_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ClusterProfileList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [cluster_profiles]
          properties:
            cluster_profiles: {type: array, items: {$ref: '#/components/schemas/ClusterProfile'}}
    ClusterProfile:
      type: object
      description: A cluster in which a plugin starts elastic agents.
      required: [id, plugin_id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        plugin_id: {type: string}
        properties: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
