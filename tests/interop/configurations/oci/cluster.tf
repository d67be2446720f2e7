variable "network" {
  description = "The outputs of network.tf."
  type        = any
}

resource "oci_containerengine_cluster" "shop" {
  compartment_id     = local.compartment
  name               = "shop"
  vcn_id             = var.network.vcn
  kubernetes_version = "v1.34.1"
}

output "cluster" {
  value = oci_containerengine_cluster.shop.id
}
