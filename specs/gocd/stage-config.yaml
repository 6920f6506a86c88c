components:
  schemas:
    StageConfig:
      type: object
      description: A stage of a pipeline or template. Without `approval` it starts by itself.
      required: [name, jobs]
      properties:
        name: {type: string}
        fetch_materials:
          type: boolean
          description: True if unset.
        clean_working_directory: {type: boolean}
        never_cleanup_artifacts: {type: boolean}
        approval: {$ref: '#/components/schemas/Approval'}
        environment_variables: {type: array, items: {$ref: '#/components/schemas/EnvironmentVariable'}}
        jobs: {type: array, items: {$ref: '#/components/schemas/JobConfig'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    Approval:
      type: object
      description: How a stage starts. Without `type` it is manual.
      required: [authorization]
      properties:
        type: {$ref: '#/components/schemas/ApprovalType'}
        allow_only_on_success: {type: boolean}
        authorization: {$ref: '#/components/schemas/ApprovalAuthorization'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ApprovalType:
      type: string
      description: With `success`, a stage starts when the one before it passes.
      enum: [success, manual]
    ApprovalAuthorization:
      type: object
      description: Who may operate the stage. If it names nobody, whoever may operate the pipeline group.
      properties:
        users: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    JobConfig:
      type: object
      required: [name]
      properties:
        name: {type: string}
        run_instance_count: {nullable: true, allOf: [{$ref: '#/components/schemas/RunInstanceCount'}]}
        timeout: {nullable: true, allOf: [{$ref: '#/components/schemas/JobTimeout'}]}
        elastic_profile_id: {type: string}
        environment_variables: {type: array, items: {$ref: '#/components/schemas/EnvironmentVariable'}}
        resources: {type: array, items: {type: string}}
        tasks: {type: array, items: {$ref: '#/components/schemas/Task'}}
        tabs: {type: array, items: {$ref: '#/components/schemas/Tab'}}
        artifacts: {type: array, items: {$ref: '#/components/schemas/ArtifactConfig'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    RunInstanceCount:
      description: How many copies of the job run, or `all` for one on every matching agent.
      oneOf: [{type: integer, format: int64}, {type: string, enum: [all]}]
    JobTimeout:
      description: >-
        Minutes without output before the job is cancelled, or `never`. If unset, the server's default applies.
      oneOf: [{type: integer, format: int64}, {type: string, enum: [never]}]
    Tab:
      type: object
      description: An artifact shown as a tab of the job's page.
      required: [name, path]
      properties:
        name: {type: string}
        path: {type: string}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ArtifactConfig:
      description: What a job publishes.
      oneOf:
        - {$ref: '#/components/schemas/BuildArtifact'}
        - {$ref: '#/components/schemas/TestArtifact'}
        - {$ref: '#/components/schemas/ExternalArtifact'}
      discriminator:
        propertyName: type
        mapping:
          build: '#/components/schemas/BuildArtifact'
          test: '#/components/schemas/TestArtifact'
          external: '#/components/schemas/ExternalArtifact'
    BuildArtifact:
      type: object
      required: [type, source]
      properties:
        type: {type: string, enum: [build]}
        source: {type: string}
        destination: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    TestArtifact:
      type: object
      required: [type, source]
      properties:
        type: {type: string, enum: [test]}
        source: {type: string}
        destination:
          type: string
          nullable: true
          description: Reads back as `testoutput` if unset.
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ExternalArtifact:
      type: object
      description: An artifact that a plugin sends to an artifact store.
      required: [type, artifact_id, store_id]
      properties:
        type: {type: string, enum: [external]}
        artifact_id: {type: string}
        store_id: {type: string}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
