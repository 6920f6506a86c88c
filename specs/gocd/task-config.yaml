components:
  schemas:
    Task:
      description: One step of a job. Its `on_cancel` is a task too; the server writes an empty one as `{}`.
      oneOf:
        - {$ref: '#/components/schemas/ExecTask'}
        - {$ref: '#/components/schemas/AntTask'}
        - {$ref: '#/components/schemas/NantTask'}
        - {$ref: '#/components/schemas/RakeTask'}
        - {$ref: '#/components/schemas/FetchTask'}
        - {$ref: '#/components/schemas/PluggableTask'}
      discriminator:
        propertyName: type
        mapping:
          exec: '#/components/schemas/ExecTask'
          ant: '#/components/schemas/AntTask'
          nant: '#/components/schemas/NantTask'
          rake: '#/components/schemas/RakeTask'
          fetch: '#/components/schemas/FetchTask'
          pluggable_task: '#/components/schemas/PluggableTask'
    RunIf:
      type: string
      description: The state of the job so far in which a task runs. An empty list of these means `passed`.
      enum: [passed, failed, any]
    ExecTask:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [exec]}
        attributes: {$ref: '#/components/schemas/ExecTaskAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ExecTaskAttributes:
      type: object
      description: Has either `arguments` or `args`.
      required: [command]
      properties:
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        command: {type: string}
        arguments: {type: array, items: {type: string}}
        args:
          type: string
          description: All the arguments in one string. A task with none reads back with an empty one.
        working_directory: {type: string, nullable: true}
    AntTask:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [ant]}
        attributes: {$ref: '#/components/schemas/AntTaskAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    AntTaskAttributes:
      type: object
      properties:
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        build_file: {type: string, nullable: true}
        target: {type: string, nullable: true}
        working_directory: {type: string, nullable: true}
    NantTask:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [nant]}
        attributes: {$ref: '#/components/schemas/NantTaskAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    NantTaskAttributes:
      type: object
      properties:
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        build_file: {type: string, nullable: true}
        target: {type: string, nullable: true}
        working_directory: {type: string, nullable: true}
        nant_path: {type: string, nullable: true}
    RakeTask:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [rake]}
        attributes: {$ref: '#/components/schemas/RakeTaskAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    RakeTaskAttributes:
      type: object
      properties:
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        build_file: {type: string, nullable: true}
        target: {type: string, nullable: true}
        working_directory: {type: string, nullable: true}
    FetchTask:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [fetch]}
        attributes: {$ref: '#/components/schemas/FetchTaskAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    FetchTaskAttributes:
      description: Fetches an artifact of an earlier stage or an upstream pipeline.
      oneOf:
        - {$ref: '#/components/schemas/GocdFetchAttributes'}
        - {$ref: '#/components/schemas/ExternalFetchAttributes'}
      discriminator:
        propertyName: artifact_origin
        mapping:
          gocd: '#/components/schemas/GocdFetchAttributes'
          external: '#/components/schemas/ExternalFetchAttributes'
    GocdFetchAttributes:
      type: object
      required: [artifact_origin, stage, job, source]
      properties:
        artifact_origin: {type: string, enum: [gocd]}
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        pipeline:
          type: string
          nullable: true
          description: Blank for this pipeline; a path such as `grandparent/parent` for an ancestor.
        stage: {type: string}
        job: {type: string}
        source: {type: string}
        is_source_a_file: {type: boolean}
        destination: {type: string, nullable: true}
    ExternalFetchAttributes:
      type: object
      required: [artifact_origin, stage, job, artifact_id]
      properties:
        artifact_origin: {type: string, enum: [external]}
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        pipeline:
          type: string
          nullable: true
          description: Blank for this pipeline; a path such as `grandparent/parent` for an ancestor.
        stage: {type: string}
        job: {type: string}
        artifact_id: {type: string}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
    PluggableTask:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [pluggable_task]}
        attributes: {$ref: '#/components/schemas/PluggableTaskAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PluggableTaskAttributes:
      type: object
      required: [plugin_configuration]
      properties:
        run_if: {type: array, items: {$ref: '#/components/schemas/RunIf'}}
        on_cancel: {$ref: '#/components/schemas/Task'}
        plugin_configuration: {$ref: '#/components/schemas/TaskPlugin'}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
    TaskPlugin:
      type: object
      required: [id]
      properties:
        id: {type: string}
        version: {type: string, nullable: true}
