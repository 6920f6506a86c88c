paths:
  /go/api/admin/templates:
    get:
      operationId: list_templates
      tags: [templates]
      summary: List pipeline templates and the pipelines that use them
      x-effect: read
      x-least-role: any-template-view or any-group-admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/TemplateList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_template
      tags: [templates]
      summary: Create a template
      x-effect: configure
      x-least-role: any-group-admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TemplateConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/TemplateConfig'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/templates/{template_name}:
    get:
      operationId: get_template
      tags: [templates]
      summary: Get a template
      x-effect: read
      x-least-role: template-view
      parameters:
        - {name: template_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/TemplateConfig'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_template
      tags: [templates]
      summary: Replace a template
      description: >-
        Whatever the stages leave out is reset, manual approvals included. The template's authorization is kept, and
        its name cannot change.
      x-effect: configure
      x-least-role: template-admin
      parameters:
        - {name: template_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TemplateConfig'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/TemplateConfig'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_template
      tags: [templates]
      summary: Delete a template
      x-effect: delete
      x-least-role: template-admin
      parameters:
        - {name: template_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/templates/{template_name}/parameters:
    get:
      operationId: get_template_parameters
      tags: [templates]
      summary: List the parameters that a template uses
      x-effect: read
      x-least-role: template-view
      parameters:
        - {name: template_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/TemplateParameters'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/templates/{template_name}/authorization:
    get:
      operationId: get_template_authorization
      tags: [templates]
      summary: Get who may view and edit a template
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: template_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/TemplateAuthorization'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_template_authorization
      tags: [templates]
      summary: Replace who may view and edit a template
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: template_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TemplateAuthorization'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/TemplateAuthorization'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    TemplateList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [templates]
          properties:
            templates: {type: array, items: {$ref: '#/components/schemas/TemplateSummary'}}
    TemplateSummary:
      type: object
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        can_edit: {type: boolean}
        can_administer: {type: boolean}
        _embedded:
          type: object
          properties:
            pipelines: {type: array, items: {$ref: '#/components/schemas/TemplatePipeline'}}
    TemplatePipeline:
      type: object
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        can_administer: {type: boolean}
    TemplateConfig:
      type: object
      description: Stages that several pipelines share.
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        stages: {type: array, items: {$ref: '#/components/schemas/StageConfig'}, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    TemplateParameters:
      type: object
      required: [name, parameters]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        parameters: {type: array, items: {type: string}}
    TemplateAuthorization:
      type: object
      properties:
        all_group_admins_are_view_users: {type: boolean}
        admin: {$ref: '#/components/schemas/Grantees'}
        view: {$ref: '#/components/schemas/Grantees'}
