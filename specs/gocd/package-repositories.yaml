paths:
  /go/api/admin/repositories:
    get:
      operationId: list_package_repositories
      tags: [package-repositories]
      summary: List package repositories
      x-effect: read
      x-least-role: any-group-admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PackageRepositoryList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_package_repository
      tags: [package-repositories]
      summary: Create a package repository
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: any-group-admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PackageRepository'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PackageRepository'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/repositories/{repo_id}:
    get:
      operationId: get_package_repository
      tags: [package-repositories]
      summary: Get a package repository
      x-effect: read
      x-least-role: any-group-admin
      parameters:
        - {name: repo_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PackageRepository'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_package_repository
      tags: [package-repositories]
      summary: Replace a package repository
      description: Fails unless the plugin is installed.
      x-effect: configure
      x-least-role: any-group-admin
      parameters:
        - {name: repo_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PackageRepository'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PackageRepository'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_package_repository
      tags: [package-repositories]
      summary: Delete a package repository
      x-effect: delete
      x-least-role: any-group-admin
      parameters:
        - {name: repo_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PackageRepositoryList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [package_repositories]
          properties:
            package_repositories: {type: array, items: {$ref: '#/components/schemas/PackageRepository'}}
    PackageRepository:
      type: object
      required: [name, plugin_metadata]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        repo_id: {type: string}
        name: {type: string}
        plugin_metadata: {$ref: '#/components/schemas/PluginMetadata'}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        _embedded:
          type: object
          properties:
            packages: {type: array, items: {$ref: '#/components/schemas/PackageSummary'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PackageSummary:
      type: object
      required: [id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        name: {type: string}
