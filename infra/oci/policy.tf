locals {
  hosted = var.functions != null
  tiers  = var.mode == "report" ? ["report", "discovery"] : concat(["report", "discovery", "fix"], tolist(var.also_allow))
  rows   = [for row in csvdecode(file("${path.module}/../permissions.csv")) : row if row.cloud == "oci" && contains(local.tiers, row.tier)]

  principal = local.hosted ? "dynamic-group id ${one(oci_identity_dynamic_group.function[*].id)}" : "group id ${try(var.lambda.group_id, "")}"
  locations = { for id in setunion([var.compartment_id], var.network_compartment_ids) : id => id == var.tenancy_id ? "tenancy" : "compartment id ${id}" }
  own       = local.locations[var.compartment_id]

  # Each is a verb with a resource type, or a permission.
  reads   = distinct(flatten([for row in local.rows : [for grant in compact(split(";", row.grants)) : reverse(split(":", grant))[0]] if contains(["report", "discovery"], row.tier)]))
  changes = distinct(flatten([for row in local.rows : [for grant in compact(split(";", row.grants)) : reverse(split(":", grant))[0]] if !contains(["report", "discovery"], row.tier)]))
  links   = [for grant in local.changes : grant if can(regex("^use |_(ATTACH|DETACH)$|_UNASSIGN|_MEMBERS$", grant))]

  # VCN_DETACH alone would allow this.
  not_drgs = " where request.operation != 'DeleteDrgAttachment'"

  # What holds a resource may be in any compartment, so reading covers the tenancy.
  placed = concat(
    [{ location = "tenancy", grants = local.reads, where = "" }],
    [{ location = local.own, grants = local.changes, where = local.not_drgs }],
    [for id in setsubtract(var.network_compartment_ids, [var.compartment_id]) : { location = local.locations[id], grants = local.links, where = local.not_drgs }],
  )

  # A policy has 50 statements at most, so each location's permissions share one.
  grants = distinct(flatten([for it in local.placed : concat(
    [for grant in it.grants : "${grant} in ${it.location}" if strcontains(grant, " ")],
    [for permissions in compact([join(", ", [for grant in it.grants : grant if !strcontains(grant, " ")])]) : "{${permissions}} in ${it.location}${it.where}"],
  )]))

  # Notifications has no variable that names a topic, so this covers the compartment's.
  own_grants = concat(["{ONS_TOPIC_PUBLISH} in ${local.own}"], !local.hosted ? [] : concat(
    ["{ONS_TOPIC_READ} in ${local.own}"],
    ["manage objects in ${local.own} where target.bucket.name = '${var.name}'"],
    ["read objects in ${local.own} where target.bucket.name = '${var.name}-config'"],
    [for id in compact([var.functions.secret_id]) : "read secret-bundles in tenancy where target.secret.id = '${id}'"],
  ))

  # These are the rights that Oracle's manual gives each service.
  delivery = concat(
    [for family in local.hosted ? ["fn-function", "fn-invocation"] : ["ons-topics"] :
      "Allow any-user to use ${family} in ${local.own} where request.principal.id = '${oci_sch_service_connector.audit.id}'"
    ],
    [for schedule in oci_resource_scheduler_schedule.this :
      "Allow any-user to manage functions-family in ${local.own} where request.principal.id = '${schedule.id}'"
    ],
  )

  operators = flatten([for id in try(var.functions.operator_group_ids, []) : [
    "Allow group id ${id} to read fn-function in ${local.own}",
    "Allow group id ${id} to use fn-invocation in ${local.own} where target.function.id = '${one(oci_functions_function.this[*].id)}'",
  ]])

  statements = concat([for grant in concat(local.grants, local.own_grants) : "Allow ${local.principal} to ${grant}"], local.delivery, local.operators)

  # The names of policies and dynamic groups are the whole tenancy's.
  global_name = "${var.name}-${var.region}"
}

resource "oci_identity_dynamic_group" "function" {
  count          = local.hosted ? 1 : 0
  provider       = oci.home
  compartment_id = var.tenancy_id
  name           = local.global_name
  description    = "unsnag's function"
  matching_rule  = "ALL {resource.type = 'fnfunc', resource.id = '${oci_functions_function.this[0].id}'}"
}

resource "oci_identity_policy" "this" {
  provider       = oci.home
  compartment_id = var.tenancy_id
  name           = local.global_name
  description    = "unsnag, in ${var.mode} mode"
  statements     = local.statements

  lifecycle {
    precondition {
      condition     = (var.lambda == null) != (var.functions == null)
      error_message = "Set either lambda or functions."
    }

    precondition {
      condition     = length(local.statements) <= 50
      error_message = "The policy would have ${length(local.statements)} statements, and OCI takes 50. Name a parent of the network compartments, or fewer operator groups."
    }
  }
}

output "grants" {
  value = local.grants
}
