# Corrections to openapi.json, which `cargo xtask import-forgejo` overwrites. They were seen on
# Forgejo 11.0.1. Nulls and unlisted enum values need none: every generated type accepts them.
#
# A correction selects `operations` (by id), `methods`, `schemas`, or else the whole document;
# `at` is a dotted path below that. It can `add` what is absent, `replace` what is present, or
# `require` properties. The build fails when its target is gone, or already corrected.

# Effects. The effect sets the lowest tier of a tool that uses the operation. Writes are listed by
# name, so that one which an import adds has none, and fails a test, until someone has judged it.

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

- why: These only render the text that they are sent.
  operations: [
    render_markdown, render_markdown_raw, render_markup,
  ]
  add: {x-effect: read}

- why: The usual name of its untyped twin is that of another operation.
  operations: [render_markdown]
  add: {x-raw-twin: render_markdown_json}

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

- why: So do these, or they keep track of it. Each is undone as easily as it is done.
  operations: [
    issue_add_subscription, issue_add_time, issue_create_issue_attachment, issue_create_issue_blocking,
    issue_create_issue_comment_attachment, issue_create_issue_dependencies, issue_delete_comment_reaction,
    issue_delete_issue_reaction, issue_delete_stop_watch, issue_delete_subscription, issue_edit_comment_deprecated,
    issue_edit_issue_attachment, issue_edit_issue_comment_attachment, issue_edit_issue_deadline,
    issue_post_comment_reaction, issue_post_issue_reaction, issue_remove_issue_blocking,
    issue_remove_issue_dependencies, issue_start_stop_watch, issue_stop_stop_watch, lock_issue, move_issue_pin,
    pin_issue, repo_create_pull_review_comment, repo_create_pull_review_requests, repo_delete_pull_review_requests,
    unlock_issue, unpin_issue,
  ]
  add: {x-effect: act}

- why: These change only what the caller follows or has read.
  operations: [
    notify_read_list, notify_read_repo_list, notify_read_thread, user_current_activity_pub_follow,
    user_current_delete_follow, user_current_delete_star, user_current_delete_subscription, user_current_put_follow,
    user_current_put_star, user_current_put_subscription,
  ]
  add: {x-effect: act}

- why: These stop or repeat work that was asked for already.
  operations: [
    cancel_action_run, repo_cancel_scheduled_auto_merge, repo_rerun_action_job, rerun_action_run,
  ]
  add: {x-effect: act}

- why: These change what a branch holds, and so what gets built.
  operations: [repo_create_file, repo_update_file, repo_merge_pull_request]
  add: {x-effect: configure}

- why: These too, or they make a ref, clear the way for a merge, or start a build with inputs of their own.
  operations: [
    dispatch_workflow, repo_apply_diff_patch, repo_change_files, repo_create_branch, repo_create_release,
    repo_create_release_attachment, repo_create_tag, repo_dismiss_pull_review, repo_edit_release,
    repo_edit_release_attachment, repo_mirror_sync, repo_push_mirror_sync, repo_set_note, repo_sync_fork_branch,
    repo_sync_fork_default, repo_test_hook, repo_un_dismiss_pull_review, repo_update_branch,
    repo_update_pull_request,
  ]
  add: {x-effect: configure}

- why: These remove content, a setting, or someone's access.
  operations: [
    admin_delete_hook, admin_delete_quota_group, admin_delete_quota_rule, admin_delete_unadopted_repository,
    admin_delete_user, admin_delete_user_access_token, admin_delete_user_emails, admin_delete_user_public_key,
    admin_remove_rule_from_quota_group, admin_remove_user_from_quota_group, delete_action_artifact,
    delete_action_run, delete_admin_runner, delete_org_runner, delete_org_secret, delete_org_variable,
    delete_package, delete_repo_runner, delete_repo_secret, delete_repo_variable, delete_user_runner,
    delete_user_secret, delete_user_variable, issue_delete, issue_delete_comment, issue_delete_comment_deprecated,
    issue_delete_issue_attachment, issue_delete_issue_comment_attachment, issue_delete_label,
    issue_delete_milestone, issue_delete_time, issue_reset_time, org_delete, org_delete_avatar, org_delete_hook,
    org_delete_label, org_delete_member, org_delete_team, org_remove_team_member, org_remove_team_repository,
    repo_delete, repo_delete_all_flags, repo_delete_avatar, repo_delete_branch, repo_delete_branch_protection,
    repo_delete_collaborator, repo_delete_file, repo_delete_flag, repo_delete_git_hook, repo_delete_hook,
    repo_delete_key, repo_delete_pull_review, repo_delete_pull_review_comment, repo_delete_push_mirror,
    repo_delete_release, repo_delete_release_attachment, repo_delete_release_by_tag, repo_delete_tag,
    repo_delete_tag_protection, repo_delete_team, repo_delete_topic, repo_delete_wiki_page, repo_remove_note,
    user_current_delete_gpg_key, user_current_delete_key, user_delete_access_token, user_delete_avatar,
    user_delete_email, user_delete_hook, user_delete_oauth2_application,
  ]
  add: {x-effect: delete}

- why: These create or change repositories, accounts, access and settings, or speak for another server.
  operations: [
    accept_repo_transfer, activitypub_instance_actor_inbox, activitypub_instance_actor_outbox,
    activitypub_person_inbox, activitypub_repository_inbox, activitypub_repository_outbox,
    admin_add_rule_to_quota_group, admin_add_user_to_quota_group, admin_adopt_repository, admin_create_hook,
    admin_create_org, admin_create_public_key, admin_create_quota_group, admin_create_quota_rule, admin_create_repo,
    admin_create_user, admin_create_user_access_token, admin_cron_run, admin_edit_hook, admin_edit_quota_rule,
    admin_edit_user, admin_rename_user, admin_set_user_quota_groups, create_current_user_repo, create_fork,
    create_org_repo, create_org_repo_deprecated, create_org_variable, create_repo_variable, create_user_variable,
    generate_repo, issue_create_label, issue_create_milestone, issue_edit_label, issue_edit_milestone, link_package,
    org_add_team_member, org_add_team_repository, org_block_user, org_conceal_member, org_create, org_create_hook,
    org_create_label, org_create_team, org_edit, org_edit_hook, org_edit_label, org_edit_team, org_publicize_member,
    org_unblock_user, org_update_avatar, register_admin_runner, register_org_runner, register_repo_runner,
    register_user_runner, reject_repo_transfer, rename_org, repo_add_collaborator, repo_add_flag,
    repo_add_push_mirror, repo_add_team, repo_add_topic, repo_convert, repo_create_branch_protection,
    repo_create_hook, repo_create_key, repo_create_tag_protection, repo_create_wiki_page, repo_edit,
    repo_edit_branch_protection, repo_edit_git_hook, repo_edit_hook, repo_edit_tag_protection, repo_edit_wiki_page,
    repo_migrate, repo_replace_all_flags, repo_transfer, repo_update_avatar, repo_update_topics, unlink_package,
    update_org_secret, update_org_variable, update_repo_secret, update_repo_variable, update_user_secret,
    update_user_settings, update_user_variable, user_add_email, user_block_user, user_create_hook,
    user_create_oauth2_application, user_create_token, user_current_post_gpg_key, user_current_post_key,
    user_edit_hook, user_unblock_user, user_update_avatar, user_update_oauth2_application, user_verify_gpg_key,
  ]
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
