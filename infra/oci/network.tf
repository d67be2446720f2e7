locals {
  given_subnets = try(var.functions.subnet_ids, [])
  own_network   = local.hosted && length(local.given_subnets) == 0 ? 1 : 0
  subnet_ids    = concat(local.given_subnets, oci_core_subnet.this[*].id)
  keep          = { unsnag-keep = "its own network" }
}

# The function needs only a way out: to OCI's APIs, to chat and to clusters' public endpoints.
resource "oci_core_vcn" "this" {
  count          = local.own_network
  compartment_id = var.compartment_id
  display_name   = var.name
  cidr_blocks    = ["192.168.255.0/24"]
  freeform_tags  = local.keep
}

resource "oci_core_nat_gateway" "this" {
  count          = local.own_network
  compartment_id = var.compartment_id
  vcn_id         = oci_core_vcn.this[0].id
  display_name   = var.name
  freeform_tags  = local.keep
}

resource "oci_core_route_table" "this" {
  count          = local.own_network
  compartment_id = var.compartment_id
  vcn_id         = oci_core_vcn.this[0].id
  display_name   = var.name
  freeform_tags  = local.keep

  route_rules {
    destination       = "0.0.0.0/0"
    network_entity_id = oci_core_nat_gateway.this[0].id
  }
}

resource "oci_core_security_list" "this" {
  count          = local.own_network
  compartment_id = var.compartment_id
  vcn_id         = oci_core_vcn.this[0].id
  display_name   = var.name
  freeform_tags  = local.keep

  egress_security_rules {
    destination = "0.0.0.0/0"
    protocol    = "all"
  }
}

resource "oci_core_subnet" "this" {
  count                      = local.own_network
  compartment_id             = var.compartment_id
  vcn_id                     = oci_core_vcn.this[0].id
  display_name               = var.name
  cidr_block                 = oci_core_vcn.this[0].cidr_blocks[0]
  route_table_id             = oci_core_route_table.this[0].id
  security_list_ids          = [oci_core_security_list.this[0].id]
  prohibit_public_ip_on_vnic = true
  freeform_tags              = local.keep
}

# Without a way out the function deploys, and then cannot even pull its image.
data "oci_core_subnet" "given" {
  count     = length(local.given_subnets)
  subnet_id = local.given_subnets[count.index]
}

data "oci_core_route_tables" "given" {
  count          = length(local.given_subnets)
  compartment_id = data.oci_core_subnet.given[count.index].compartment_id
  vcn_id         = data.oci_core_subnet.given[count.index].vcn_id

  filter {
    name   = "id"
    values = [data.oci_core_subnet.given[count.index].route_table_id]
  }

  lifecycle {
    # A table in another compartment is not listed, and passes.
    postcondition {
      condition = alltrue([for table in self.route_tables : anytrue([
        for rule in table.route_rules : rule.destination == "0.0.0.0/0" || rule.destination_type == "SERVICE_CIDR_BLOCK"
      ])])
      error_message = "The subnet ${local.given_subnets[count.index]} has no way out. Route it to a NAT gateway or a service gateway."
    }
  }
}
