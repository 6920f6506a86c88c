paths:
  /go/api/admin/plugin_info:
    get:
      operationId: list_plugins
      tags: [plugin-info]
      summary: List the installed plugins
      x-effect: read
      x-least-role: user
      parameters:
        - name: type
          in: query
          description: Only plugins with this extension.
          schema: {type: string, enum: [analytics, artifact, authorization, configrepo, elastic-agent, notification, package-repository, scm, secrets, task]}
        - name: include_bad
          in: query
          description: Also list plugins that failed to load.
          schema: {type: boolean}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/PluginInfoList'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/plugin_info/{id}:
    get:
      operationId: get_plugin
      tags: [plugin-info]
      summary: Get an installed plugin
      x-effect: read
      x-least-role: user
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/PluginInfo'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PluginInfoList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [plugin_info]
          properties:
            plugin_info: {type: array, items: {$ref: '#/components/schemas/PluginInfo'}}
    PluginInfo:
      type: object
      required: [id, status]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        status: {$ref: '#/components/schemas/PluginStatus'}
        plugin_file_location: {type: string, nullable: true}
        bundled_plugin: {type: boolean}
        about: {$ref: '#/components/schemas/PluginAbout'}
        extensions: {type: array, items: {$ref: '#/components/schemas/PluginExtension'}}
    PluginStatus:
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [active, invalid]}
        messages:
          type: array
          items: {type: string}
          description: Why an invalid plugin did not load.
    PluginAbout:
      type: object
      properties:
        name: {type: string, nullable: true}
        version: {type: string, nullable: true}
        target_go_version: {type: string, nullable: true}
        description: {type: string, nullable: true}
        target_operating_systems: {type: array, items: {type: string}}
        vendor: {$ref: '#/components/schemas/PluginVendor'}
    PluginVendor:
      type: object
      properties:
        name: {type: string, nullable: true}
        url: {type: string, nullable: true}
    PluginExtension:
      description: One thing that a plugin can do.
      oneOf:
        - {$ref: '#/components/schemas/AnalyticsExtension'}
        - {$ref: '#/components/schemas/ArtifactExtension'}
        - {$ref: '#/components/schemas/AuthorizationExtension'}
        - {$ref: '#/components/schemas/ConfigRepoExtension'}
        - {$ref: '#/components/schemas/ElasticAgentExtension'}
        - {$ref: '#/components/schemas/NotificationExtension'}
        - {$ref: '#/components/schemas/PackageRepositoryExtension'}
        - {$ref: '#/components/schemas/ScmExtension'}
        - {$ref: '#/components/schemas/SecretsExtension'}
        - {$ref: '#/components/schemas/TaskExtension'}
      discriminator:
        propertyName: type
        mapping:
          analytics: '#/components/schemas/AnalyticsExtension'
          artifact: '#/components/schemas/ArtifactExtension'
          authorization: '#/components/schemas/AuthorizationExtension'
          configrepo: '#/components/schemas/ConfigRepoExtension'
          elastic-agent: '#/components/schemas/ElasticAgentExtension'
          notification: '#/components/schemas/NotificationExtension'
          package-repository: '#/components/schemas/PackageRepositoryExtension'
          scm: '#/components/schemas/ScmExtension'
          secrets: '#/components/schemas/SecretsExtension'
          task: '#/components/schemas/TaskExtension'
    AnalyticsExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [analytics]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        capabilities: {$ref: '#/components/schemas/AnalyticsCapabilities'}
    ArtifactExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [artifact]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        store_config_settings: {$ref: '#/components/schemas/PluginForm'}
        artifact_config_settings: {$ref: '#/components/schemas/PluginForm'}
        fetch_artifact_settings: {$ref: '#/components/schemas/PluginForm'}
    AuthorizationExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [authorization]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        auth_config_settings: {$ref: '#/components/schemas/PluginForm'}
        role_settings: {$ref: '#/components/schemas/PluginForm'}
        capabilities: {$ref: '#/components/schemas/AuthorizationCapabilities'}
    ConfigRepoExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [configrepo]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        capabilities: {$ref: '#/components/schemas/ConfigRepoCapabilities'}
    ElasticAgentExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [elastic-agent]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        elastic_agent_profile_settings: {$ref: '#/components/schemas/PluginForm'}
        supports_cluster_profiles: {type: boolean}
        cluster_profile_settings: {$ref: '#/components/schemas/PluginForm'}
        capabilities: {$ref: '#/components/schemas/ElasticAgentCapabilities'}
    NotificationExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [notification]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
    PackageRepositoryExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [package-repository]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        package_settings: {$ref: '#/components/schemas/PluginForm'}
        repository_settings: {$ref: '#/components/schemas/PluginForm'}
    ScmExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [scm]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        display_name: {type: string, nullable: true}
        scm_settings: {$ref: '#/components/schemas/PluginForm'}
    SecretsExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [secrets]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        secret_config_settings: {$ref: '#/components/schemas/PluginForm'}
    TaskExtension:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [task]}
        plugin_settings: {$ref: '#/components/schemas/PluginForm'}
        display_name: {type: string, nullable: true}
        task_settings: {$ref: '#/components/schemas/PluginForm'}
    AnalyticsCapabilities:
      type: object
      properties:
        supported_analytics: {type: array, items: {$ref: '#/components/schemas/SupportedAnalytic'}}
    SupportedAnalytic:
      type: object
      properties:
        type: {type: string, nullable: true}
        id: {type: string, nullable: true}
        title: {type: string, nullable: true}
    AuthorizationCapabilities:
      type: object
      properties:
        can_search: {type: boolean}
        can_authorize: {type: boolean}
        supported_auth_type: {type: string, enum: [Password, Web]}
    ConfigRepoCapabilities:
      type: object
      properties:
        supports_pipeline_export: {type: boolean}
        supports_parse_content: {type: boolean}
        supports_list_config_files: {type: boolean}
        supports_user_defined_properties: {type: boolean}
    ElasticAgentCapabilities:
      type: object
      properties:
        supports_plugin_status_report: {type: boolean}
        supports_cluster_status_report: {type: boolean}
        supports_agent_status_report: {type: boolean}
    PluginForm:
      type: object
      description: The properties that a plugin takes in one place.
      properties:
        configurations: {type: array, items: {$ref: '#/components/schemas/PluginFormField'}}
        view: {$ref: '#/components/schemas/PluginFormView'}
    PluginFormField:
      type: object
      required: [key]
      properties:
        key: {type: string}
        metadata: {$ref: '#/components/schemas/PluginFormFieldMetadata'}
    PluginFormFieldMetadata:
      type: object
      properties:
        secure: {type: boolean}
        required: {type: boolean}
        part_of_identity:
          type: boolean
          description: For SCM and package plugins only.
        display_name:
          type: string
          nullable: true
          description: For package plugins only.
        display_order:
          type: integer
          format: int64
          description: For package plugins only.
    PluginFormView:
      type: object
      properties:
        template:
          type: string
          nullable: true
          description: The HTML that the web UI shows.
