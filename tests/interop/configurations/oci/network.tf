resource "oci_core_subnet" "lb" {
  compartment_id = local.compartment
  vcn_id         = oci_core_vcn.main.id
  display_name   = "lb"
  cidr_block     = "10.0.1.0/24"

  timeouts {
    delete = "20s"
  }
}

output "vcn" {
  value = oci_core_vcn.main.id
}

output "subnet" {
  value = oci_core_subnet.lb.id
}
