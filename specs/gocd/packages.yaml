paths:
  /go/api/admin/packages:
    get:
      operationId: list_packages
      tags: [packages]
      summary: List package definitions
      x-effect: read
      x-least-role: any-group-admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/PackageDefinitionList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_package
      tags: [packages]
      summary: Create a package definition
      description: Gives 500 when the plugin is not installed.
      x-effect: configure
      x-least-role: any-group-admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PackageDefinition'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/PackageDefinition'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/packages/{package_id}:
    get:
      operationId: get_package
      tags: [packages]
      summary: Get a package definition
      x-effect: read
      x-least-role: any-group-admin
      parameters:
        - {name: package_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/PackageDefinition'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_package
      tags: [packages]
      summary: Replace a package definition
      description: Gives 500 when the plugin is not installed.
      x-effect: configure
      x-least-role: any-group-admin
      parameters:
        - {name: package_id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PackageDefinition'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/PackageDefinition'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_package
      tags: [packages]
      summary: Delete a package definition
      x-effect: delete
      x-least-role: any-group-admin
      parameters:
        - {name: package_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/packages/{package_id}/usages:
    get:
      operationId: list_package_usages
      tags: [packages]
      summary: List the pipelines that use a package
      description: An unknown id gives an empty list.
      x-effect: read
      x-least-role: any-group-admin
      parameters:
        - {name: package_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/PipelineUsageList'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PackageDefinitionList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [packages]
          properties:
            packages: {type: array, items: {$ref: '#/components/schemas/PackageDefinition'}}
    PackageDefinition:
      type: object
      description: A package that pipelines can use as a material.
      required: [name, auto_update, package_repo]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        name: {type: string}
        auto_update: {type: boolean}
        package_repo: {$ref: '#/components/schemas/PackageRepositoryReference'}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PackageRepositoryReference:
      type: object
      required: [id]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        name: {type: string, nullable: true}
