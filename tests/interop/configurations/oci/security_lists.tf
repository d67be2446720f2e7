variable "ports" {
  description = "The subnet has a security list for each name, which admits those ports."
  type        = map(list(number))
}

resource "oci_core_security_list" "app" {
  for_each = var.ports

  compartment_id = local.compartment
  vcn_id         = oci_core_vcn.main.id
  display_name   = each.key

  dynamic "ingress_security_rules" {
    for_each = each.value

    content {
      protocol = "6"
      source   = "0.0.0.0/0"

      tcp_options {
        min = ingress_security_rules.value
        max = ingress_security_rules.value
      }
    }
  }
}

resource "oci_core_subnet" "app" {
  compartment_id    = local.compartment
  vcn_id            = oci_core_vcn.main.id
  display_name      = "app"
  cidr_block        = "10.0.3.0/24"
  security_list_ids = [for list in oci_core_security_list.app : list.id]
}

output "subnet" {
  value = oci_core_subnet.app.id
}

output "lists" {
  value = { for name, list in oci_core_security_list.app : name => list.id }
}
