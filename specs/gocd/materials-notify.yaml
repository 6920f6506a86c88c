paths:
  /go/api/admin/materials/git/notify:
    post:
      operationId: notify_git_material
      tags: [materials-notify]
      summary: Tell the server that a Git material has changed
      description: >-
        Gives 404 unless a material with `auto_update` off matches. Give the URL as it is configured, with any `.git`.
      x-effect: act
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RepositoryNotification'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/materials/hg/notify:
    post:
      operationId: notify_hg_material
      tags: [materials-notify]
      summary: Tell the server that a Mercurial material has changed
      description: Gives 404 unless a material with `auto_update` off matches.
      x-effect: act
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RepositoryNotification'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/materials/svn/notify:
    post:
      operationId: notify_svn_material
      tags: [materials-notify]
      summary: Tell the server that a Subversion material has changed
      description: Gives 404 unless a material with `auto_update` off matches.
      x-effect: act
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SvnNotification'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/materials/scm/notify:
    post:
      operationId: notify_scm_material
      tags: [materials-notify]
      summary: Tell the server that a plugin SCM material has changed
      description: Gives 404 unless a material with `auto_update` off matches.
      x-effect: act
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ScmNotification'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    RepositoryNotification:
      type: object
      required: [repository_url]
      properties:
        repository_url: {type: string}
    SvnNotification:
      type: object
      description: Names a Subversion repository by its URL or by its UUID.
      properties:
        repository_url: {type: string}
        uuid: {type: string}
    ScmNotification:
      type: object
      required: [scm_name]
      properties:
        scm_name: {type: string}
