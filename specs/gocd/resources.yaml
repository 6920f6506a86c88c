paths:
  /go/api/admin/internal/resources:
    get:
      operationId: list_resources
      tags: [resources]
      summary: List the resource names that jobs and agents use
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {type: array, items: {type: string}}
        default: {$ref: '#/components/responses/Error'}
