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

# A function's own configuration holds only 4 KB, and no line breaks. It may read this bucket, and not write to it.
resource "oci_objectstorage_bucket" "config" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.compartment_id
  namespace      = data.oci_objectstorage_namespace.this[0].namespace
  name           = "${var.name}-config"
}

resource "oci_objectstorage_object" "config" {
  count     = local.hosted ? 1 : 0
  namespace = oci_objectstorage_bucket.config[0].namespace
  bucket    = oci_objectstorage_bucket.config[0].name
  object    = "unsnag.toml"
  content   = local.config_text
}

locals {
  state  = one([for bucket in oci_objectstorage_bucket.journal : "oci://${bucket.name}@${bucket.namespace}/unsnag?region=${var.region}"])
  config = one([for it in oci_objectstorage_object.config : "oci://${it.bucket}@${it.namespace}/${it.object}?region=${var.region}"])

  config_text = try(var.functions.config, null) != null ? var.functions.config : <<-TOML
    mode = "${var.mode}"

    [[scope]]
    oci = "${var.compartment_id}"
    regions = ["${var.region}"]
  TOML
}

resource "oci_functions_application" "this" {
  count          = local.hosted ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = var.name
  subnet_ids     = local.subnet_ids

  depends_on = [data.oci_core_route_tables.given]
}

resource "oci_functions_function" "this" {
  count              = local.hosted ? 1 : 0
  application_id     = oci_functions_application.this[0].id
  display_name       = var.name
  image              = var.functions.image
  memory_in_mbs      = 1024
  timeout_in_seconds = 300

  config = { for name, value in {
    UNSNAG_CONFIG    = local.config
    UNSNAG_MODE      = var.mode
    UNSNAG_STATE     = local.state
    UNSNAG_SECRETS   = var.functions.secret_id
    UNSNAG_OCI_TOPIC = oci_ons_notification_topic.this.id
  } : name => value if value != null }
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
  description = "To subscribe to: it carries the function's messages, or else the Lambda's events."
  value       = oci_ons_notification_topic.this.id
}

output "config" {
  description = "The function's configuration. A plan shows only the object's hash."
  value       = local.hosted ? local.config_text : null
}
