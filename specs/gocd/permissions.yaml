paths:
  /go/api/auth/permissions:
    get:
      operationId: get_permissions
      tags: [permissions]
      summary: List what the role policy lets the caller view and administer
      description: Says nothing of pipelines.
      x-effect: read
      x-least-role: user
      parameters:
        - name: type
          in: query
          description: >-
            Any of `environment`, `config_repo`, `cluster_profile` and `elastic_agent_profile`, joined by commas; all
            when left out.
          schema: {type: string}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Permissions'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    Permissions:
      type: object
      required: [permissions]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        permissions: {$ref: '#/components/schemas/PermissionsByKind'}
    PermissionsByKind:
      type: object
      properties:
        environment: {$ref: '#/components/schemas/PermittedNames'}
        config_repo: {$ref: '#/components/schemas/PermittedNames'}
        cluster_profile: {$ref: '#/components/schemas/PermittedNames'}
        elastic_agent_profile: {$ref: '#/components/schemas/PermittedNames'}
    PermittedNames:
      type: object
      properties:
        view: {type: array, items: {type: string}}
        administer: {type: array, items: {type: string}}
