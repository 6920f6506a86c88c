# Corrections to openapi.json, which `cargo xtask import-forgejo` overwrites. They were seen on
# Forgejo 11.0.1. Nulls and unlisted enum values need none: every generated type accepts them.
#
# A correction selects `operations` (by id), `methods`, `schemas`, or else the whole document;
# `at` is a dotted path below that. It can `add` what is absent, `replace` what is present, or
# `require` properties. The build fails when its target is gone, or already corrected.

# Effects. A tool can use only an operation that has one, and the effect sets its lowest tier.

- why: The document leaves out its own address, and the route that only Forgejo has.
  at: paths
  add:
    /swagger.v1.json:
      get:
        operationId: get_swagger
        tags: [miscellaneous]
        summary: The server's own description of its API, in Swagger 2.0.
        x-undocumented: true
        responses:
          "200":
            description: Success.
            content:
              application/json:
                schema: {type: object, additionalProperties: {}}
    /api/forgejo/v1/version:
      get:
        operationId: get_forgejo_version
        tags: [miscellaneous]
        summary: Forgejo's version. Gitea answers 404, which tells the two apart.
        x-undocumented: true
        responses:
          "200":
            description: Success.
            content:
              application/json:
                schema: {$ref: "#/components/schemas/ServerVersion"}

- why: A GET only reads.
  methods: [get]
  add: {x-effect: read}

- why: These take part in the conversation about code, and leave the code as it is.
  operations:
    - issue_create_issue
    - issue_edit_issue
    - issue_add_label
    - issue_replace_labels
    - issue_remove_label
    - issue_clear_labels
    - issue_create_comment
    - issue_edit_comment
    - repo_create_pull_request
    - repo_edit_pull_request
    - repo_create_pull_review
    - repo_submit_pull_review
    - repo_create_status
  add: {x-effect: act}

- why: These change what a branch holds, and so what gets built.
  operations: [repo_create_file, repo_update_file, repo_merge_pull_request]
  add: {x-effect: configure}

# Requests

- why: A file's path spans segments, so its slashes stay.
  operations:
    - repo_get_contents
    - repo_create_file
    - repo_update_file
    - repo_delete_file
    - repo_get_editor_config
    - repo_get_raw_file
    - repo_get_raw_file_or_lfs
  at: parameters.filepath
  add: {x-file-path: true}

- why: So does the start of a ref's name.
  operations: [repo_list_git_refs]
  at: parameters.ref
  add: {x-file-path: true}

- why: Raw files can be read in part.
  operations: [repo_get_raw_file, repo_get_raw_file_or_lfs]
  at: parameters
  add:
    Range:
      in: header
      description: Such as `bytes=0-1023`.
      schema: {type: string}

# Replies

- why: A read in part answers 206.
  operations: [repo_get_raw_file, repo_get_raw_file_or_lfs]
  at: responses
  add:
    "206":
      description: The range that was asked for.
      content:
        application/octet-stream:
          schema: {type: string, format: binary}

- why: A merge that waits for its checks answers 201.
  operations: [repo_merge_pull_request]
  at: responses
  add:
    "201": {description: "Scheduled, and not yet merged."}

- why: Failures share one shape, and a path in a repository has two.
  at: components.schemas
  add:
    Failure:
      type: object
      description: Why a request failed. A 500's message is empty, and some failures have no JSON.
      properties:
        message: {type: string}
        url: {type: string}
        errors: {type: array, items: {type: string}}
    ContentsList:
      type: array
      description: A directory's entries, without their content.
      items: {$ref: "#/components/schemas/ContentsResponse"}
    Contents:
      description: A directory or a file. An empty repository gives an empty list for any path.
      oneOf:
        - $ref: "#/components/schemas/ContentsList"
        - $ref: "#/components/schemas/ContentsResponse"

- why: The statuses 307, 401, 403, 404, 422 and 500 often come undeclared.
  at: components.responses
  add:
    Undeclared:
      description: Any other failure, or a redirect after a rename.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Failure"}

- why: Any operation can answer with an undeclared status.
  methods: [get, post, put, patch, delete]
  at: responses
  add:
    default: {$ref: "#/components/responses/Undeclared"}

- why: A directory is answered with a list, where the document promises an object.
  operations: [repo_get_contents]
  at: responses.200.content.application/json
  replace:
    schema: {$ref: "#/components/schemas/Contents"}

- why: A search for refs has two kinds of answer.
  at: components.schemas
  add:
    References:
      description: The refs that begin with a name. An only match of the whole name comes by itself.
      oneOf:
        - {type: array, items: {$ref: "#/components/schemas/Reference"}}
        - $ref: "#/components/schemas/Reference"

- why: An only match of the whole name is answered with an object, where the document promises a list.
  operations: [repo_list_git_refs]
  at: responses.200.content.application/json
  replace:
    schema: {$ref: "#/components/schemas/References"}

- why: These drop items after paging, and have no total. The timeline's X-Total-Count is the size of the page.
  operations: [issue_get_comments_and_timeline, issue_list_blocks]
  at: x-paging
  add: {total: false}

- why: Every user comes with its login twice.
  schemas: [User]
  at: properties
  add:
    username: {type: string, description: The same as `login`.}

# Whole schemas are replaced, since the document of Forgejo 11 lists no values for these two.

- why: A notification about a merged pull request has a state of its own.
  at: components.schemas
  replace:
    StateType: {type: string, enum: [open, closed, merged]}

- why: A commit without statuses has an empty combined state.
  at: components.schemas
  replace:
    CommitStatusState: {type: string, enum: [pending, success, error, failure, warning, skipped, ""]}

# The document requires nothing of a reply, so any JSON object would decode as any other.

- why: An id identifies these.
  schemas: [Comment, CommitStatus, Milestone, PullReview, Release]
  require: [id]

- why: An id and a name identify these.
  schemas: [Label, Organization, Repository, Team]
  require: [id, name]

- why: An id and a number identify these.
  schemas: [Issue, PullRequest]
  require: [id, number]

- why: An id and a login identify a user. A deleted one is `Ghost`, with id -1.
  schemas: [User]
  require: [id, login]

- why: A name identifies these.
  schemas: [Branch, Tag]
  require: [name]

- why: A SHA identifies these. It is empty in the combined status of a commit without statuses.
  schemas: [CombinedStatus, Commit, FileCommitResponse]
  require: [sha]

- why: A name and a SHA identify a directory's entry.
  schemas: [ContentsResponse]
  require: [name, sha]

- why: A name identifies a changed file.
  schemas: [ChangedFile]
  require: [filename]

- why: Without its count, a comparison would read as "no commits".
  schemas: [Compare]
  require: [total_commits]

- why: Without its flag, a search would read as "no matches".
  schemas: [SearchResults]
  require: [ok]

- why: A version is all that this reply holds.
  schemas: [ServerVersion]
  require: [version]
