locals {
  hosted = var.functions != null
  tiers  = var.mode == "report" ? ["report"] : concat(["report", "fix"], tolist(var.also_allow))
  rows   = [for row in csvdecode(file("${path.module}/../permissions.csv")) : row if row.cloud == "oci" && contains(local.tiers, row.tier)]

  principal   = local.hosted ? "dynamic-group id ${one(oci_identity_dynamic_group.function[*].id)}" : "group id ${try(var.lambda.group_id, "")}"
  compartment = var.compartment_id == var.tenancy_id ? "tenancy" : "compartment id ${var.compartment_id}"

  # What holds a resource may be in any compartment, so reading covers the tenancy. Changing never does.
  grants = distinct(flatten([for row in local.rows : [for grant in split(";", row.grants) : join(" ", concat(
    [split(":", grant)[0], "in", row.tier == "report" ? "tenancy" : local.compartment],
    [for permission in slice(split(":", grant), 1, length(split(":", grant))) : "where request.permission = '${permission}'"],
  ))]]))

  own_grants = !local.hosted ? [] : concat(
    ["manage objects in ${local.compartment} where target.bucket.name = '${var.name}'"],
    [for id in compact([var.functions.secret_id]) : "read secret-bundles in tenancy where target.secret.id = '${id}'"],
    ["use ons-topics in ${local.compartment} where all {any {request.permission = 'ONS_TOPIC_PUBLISH', request.operation = 'GetTopic'}, target.topic.id = '${oci_ons_notification_topic.this.id}'}"],
  )

  callers = concat([oci_sch_service_connector.audit.id], [for schedule in oci_resource_scheduler_schedule.this : schedule.id])
  delivery = flatten([for id in local.callers : [for family in local.hosted ? ["fn-function", "fn-invocation"] : ["ons-topics"] :
    "Allow any-user to use ${family} in ${local.compartment} where request.principal.id = '${id}'"
  ]])
}

resource "oci_identity_policy" "this" {
  compartment_id = var.tenancy_id
  name           = var.name
  description    = "unsnag, in ${var.mode} mode"
  statements     = concat([for grant in concat(local.grants, local.own_grants) : "Allow ${local.principal} to ${grant}"], local.delivery)

  lifecycle {
    precondition {
      condition     = (var.lambda == null) != (var.functions == null)
      error_message = "Set either lambda or functions."
    }
  }
}

output "grants" {
  value = local.grants
}
