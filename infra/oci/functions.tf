data "oci_objectstorage_namespace" "this" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.compartment_id
}

resource "oci_objectstorage_bucket" "journal" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.compartment_id
  namespace      = data.oci_objectstorage_namespace.this[0].namespace
  name           = var.name
}

locals {
  state = one([for bucket in oci_objectstorage_bucket.journal : "oci://${bucket.name}@${bucket.namespace}/unsnag?region=${var.region}"])
}

resource "oci_functions_application" "this" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = var.name
  subnet_ids     = var.functions.subnet_ids
}

resource "oci_functions_function" "this" {
  count              = local.hosted ? 1 : 0
  application_id     = oci_functions_application.this[0].id
  display_name       = var.name
  image              = var.functions.image
  memory_in_mbs      = 256
  timeout_in_seconds = 300

  config = { for name, value in {
    UNSNAG_CONFIG_TEXT = var.functions.config
    UNSNAG_MODE        = var.mode
    UNSNAG_STATE       = local.state
    UNSNAG_SECRETS     = var.functions.secret_id
    UNSNAG_OCI_TOPIC   = oci_ons_notification_topic.this.id
  } : name => value if value != null }
}

resource "oci_identity_dynamic_group" "function" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.tenancy_id
  name           = var.name
  description    = "unsnag's function"
  matching_rule  = "ALL {resource.type = 'fnfunc', resource.id = '${oci_functions_function.this[0].id}'}"
}

# The sweep also goes on with work that had to wait. Resource Scheduler runs nothing more often than hourly.
resource "oci_resource_scheduler_schedule" "this" {
  for_each           = { for action, cron in { sweep = "0 * * * *", digest = "0 8 * * 1" } : action => cron if local.hosted }
  compartment_id     = var.compartment_id
  display_name       = "${var.name}-${each.key}"
  action             = "START_RESOURCE"
  recurrence_type    = "CRON"
  recurrence_details = each.value

  resources {
    id = oci_functions_function.this[0].id
    parameters {
      parameter_type = "BODY"
      value          = [jsonencode({ action = each.key })]
    }
  }
}

resource "oci_logging_log_group" "this" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = var.name
}

resource "oci_logging_log" "function" {
  count              = local.hosted ? 1 : 0
  display_name       = var.name
  log_group_id       = oci_logging_log_group.this[0].id
  log_type           = "SERVICE"
  retention_duration = 30

  configuration {
    source {
      source_type = "OCISERVICE"
      service     = "functions"
      category    = "invoke"
      resource    = oci_functions_application.this[0].id
    }
  }
}

output "state" {
  description = "For --state or UNSNAG_STATE."
  value       = local.state
}

output "function_id" {
  description = "For manual invokes, and the user in each cluster's role binding."
  value       = one(oci_functions_function.this[*].id)
}

output "topic_id" {
  value = oci_ons_notification_topic.this.id
}
