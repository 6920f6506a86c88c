paths:
  /go/api/webhooks/github/notify:
    post:
      operationId: notify_github_push
      tags: [webhooks]
      summary: Report a push in the format of GitHub
      description: Gives 202 whether or not a material matches; only the message differs.
      x-effect: act
      x-least-role: webhook-secret
      security: []
      parameters:
        - name: SCM_NAME
          in: query
          description: Plugin SCMs to update, in place of the materials that match the payload.
          schema: {type: array, items: {type: string}}
        - name: X-GitHub-Event
          in: header
          required: true
          description: '`push` or `ping`.'
          schema: {type: string}
        - name: X-Hub-Signature
          in: header
          required: true
          description: '`sha1=` and the hex HMAC-SHA1 of the exact body, keyed with the webhook secret.'
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GithubPush'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/webhooks/gitlab/notify:
    post:
      operationId: notify_gitlab_push
      tags: [webhooks]
      summary: Report a push in the format of GitLab
      description: Gives 202 whether or not a material matches; only the message differs.
      x-effect: act
      x-least-role: webhook-secret
      security: []
      parameters:
        - name: SCM_NAME
          in: query
          description: Plugin SCMs to update, in place of the materials that match the payload.
          schema: {type: array, items: {type: string}}
        - name: X-Gitlab-Event
          in: header
          required: true
          description: '`Push Hook`.'
          schema: {type: string}
        - name: X-Gitlab-Token
          in: header
          required: true
          description: The webhook secret.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GitlabPush'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/webhooks/bitbucket/notify:
    post:
      operationId: notify_bitbucket_push
      tags: [webhooks]
      summary: Report a push in the format of Bitbucket Cloud
      description: >-
        Gives 202 whether or not a material matches; only the message differs. Send the webhook secret as the user
        name of Basic authentication.
      x-effect: act
      x-least-role: webhook-secret
      security: [{basic: []}]
      parameters:
        - name: SCM_NAME
          in: query
          description: Plugin SCMs to update, in place of the materials that match the payload.
          schema: {type: array, items: {type: string}}
        - name: X-Event-Key
          in: header
          required: true
          description: '`repo:push`.'
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BitbucketPush'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/webhooks/hosted_bitbucket/notify:
    post:
      operationId: notify_hosted_bitbucket_push
      tags: [webhooks]
      summary: Report a push in the format of Bitbucket Server
      description: Gives 202 whether or not a material matches; only the message differs.
      x-effect: act
      x-least-role: webhook-secret
      security: []
      parameters:
        - name: SCM_NAME
          in: query
          description: Plugin SCMs to update, in place of the materials that match the payload.
          schema: {type: array, items: {type: string}}
        - name: X-Event-Key
          in: header
          required: true
          description: '`repo:refs_changed`.'
          schema: {type: string}
        - name: X-Hub-Signature
          in: header
          required: true
          description: '`sha256=` and the hex HMAC-SHA256 of the exact body, keyed with the webhook secret.'
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/HostedBitbucketPush'}
      responses:
        '202':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    GithubPush:
      type: object
      description: The part of the payload that GoCD reads.
      required: [ref, repository]
      properties:
        ref:
          type: string
          description: The full ref, such as `refs/heads/main`.
        repository: {$ref: '#/components/schemas/GithubRepository'}
    GithubRepository:
      type: object
      required: [full_name, html_url]
      properties:
        full_name: {type: string}
        html_url: {type: string}
    GitlabPush:
      type: object
      description: The part of the payload that GoCD reads.
      required: [ref, project]
      properties:
        ref:
          type: string
          description: The full ref, such as `refs/heads/main`.
        project: {$ref: '#/components/schemas/GitlabProject'}
    GitlabProject:
      type: object
      required: [path_with_namespace, http_url]
      properties:
        path_with_namespace: {type: string}
        http_url: {type: string}
    BitbucketPush:
      type: object
      description: The part of the payload that GoCD reads.
      required: [push, repository]
      properties:
        push: {$ref: '#/components/schemas/BitbucketChanges'}
        repository: {$ref: '#/components/schemas/BitbucketRepository'}
    BitbucketChanges:
      type: object
      required: [changes]
      properties:
        changes: {type: array, items: {$ref: '#/components/schemas/BitbucketChange'}}
    BitbucketChange:
      type: object
      properties:
        new: {allOf: [{$ref: '#/components/schemas/BitbucketRef'}], nullable: true}
    BitbucketRef:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type:
          type: string
          description: Only `branch` counts.
    BitbucketRepository:
      type: object
      required: [full_name, scm, links]
      properties:
        full_name: {type: string}
        scm: {type: string}
        links: {$ref: '#/components/schemas/BitbucketLinks'}
    BitbucketLinks:
      type: object
      required: [html]
      properties:
        html: {$ref: '#/components/schemas/Link'}
    HostedBitbucketPush:
      type: object
      description: The part of the payload that GoCD reads.
      required: [changes, repository]
      properties:
        changes: {type: array, items: {$ref: '#/components/schemas/HostedBitbucketChange'}}
        repository: {$ref: '#/components/schemas/HostedBitbucketRepository'}
    HostedBitbucketChange:
      type: object
      required: [ref]
      properties:
        ref: {$ref: '#/components/schemas/HostedBitbucketRef'}
    HostedBitbucketRef:
      type: object
      required: [displayId, type]
      properties:
        displayId: {type: string}
        type:
          type: string
          description: Only `BRANCH` counts.
    HostedBitbucketRepository:
      type: object
      required: [slug, scmId, project, links]
      properties:
        name: {type: string}
        slug: {type: string}
        scmId: {type: string}
        project: {$ref: '#/components/schemas/HostedBitbucketProject'}
        links: {$ref: '#/components/schemas/HostedBitbucketLinks'}
    HostedBitbucketProject:
      type: object
      required: [key]
      properties:
        key: {type: string}
    HostedBitbucketLinks:
      type: object
      required: [clone]
      properties:
        clone: {type: array, items: {$ref: '#/components/schemas/HostedBitbucketCloneLink'}}
    HostedBitbucketCloneLink:
      type: object
      required: [name, href]
      properties:
        name: {type: string}
        href: {type: string}
