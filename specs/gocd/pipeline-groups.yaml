paths:
  /go/api/admin/pipeline_groups:
    get:
      operationId: list_pipeline_groups
      tags: [pipeline-groups]
      summary: List the pipeline groups that the caller administers
      x-effect: read
      x-least-role: any-group-admin
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineGroupList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_pipeline_group
      tags: [pipeline-groups]
      summary: Create a pipeline group
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PipelineGroup'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineGroup'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/pipeline_groups/{group_name}:
    get:
      operationId: get_pipeline_group
      tags: [pipeline-groups]
      summary: Get a pipeline group
      x-effect: read
      x-least-role: group-admin
      parameters:
        - {name: group_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineGroup'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_pipeline_group
      tags: [pipeline-groups]
      summary: Replace a pipeline group
      description: >-
        Reads only `name` and `authorization`. Another name renames the group, and a body without `authorization`
        removes every grant.
      x-effect: configure
      x-least-role: group-admin
      parameters:
        - {name: group_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PipelineGroup'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineGroup'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_pipeline_group
      tags: [pipeline-groups]
      summary: Delete a pipeline group
      description: Gives 422 unless the group is empty.
      x-effect: delete
      x-least-role: group-admin
      parameters:
        - {name: group_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PipelineGroupList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [groups]
          properties:
            groups: {type: array, items: {$ref: '#/components/schemas/PipelineGroup'}}
    PipelineGroup:
      type: object
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        authorization: {$ref: '#/components/schemas/PipelineGroupAuthorization'}
        pipelines:
          type: array
          items: {$ref: '#/components/schemas/PipelineGroupMember'}
          description: Ignored in a request.
    PipelineGroupAuthorization:
      type: object
      description: View and operate are separate grants; admins have both.
      properties:
        view: {$ref: '#/components/schemas/Grantees'}
        operate: {$ref: '#/components/schemas/Grantees'}
        admins: {$ref: '#/components/schemas/Grantees'}
    PipelineGroupMember:
      type: object
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
