variable "shape" {
  default = "VM.Standard2.1"
}

resource "oci_core_subnet" "workers" {
  compartment_id = local.compartment
  vcn_id         = oci_core_vcn.main.id
  display_name   = "workers"
  cidr_block     = "10.0.2.0/24"
}

# Any change to the launch details replaces it.
resource "oci_core_instance_configuration" "worker" {
  compartment_id = local.compartment
  display_name   = "worker"

  instance_details {
    instance_type = "compute"

    launch_details {
      compartment_id = local.compartment
      shape          = var.shape

      create_vnic_details {
        subnet_id = oci_core_subnet.workers.id
      }

      source_details {
        source_type = "image"
        image_id    = "ocid1.image.oc1.iad.linux"
      }
    }
  }
}

resource "oci_core_instance_pool" "workers" {
  compartment_id            = local.compartment
  display_name              = "workers"
  instance_configuration_id = oci_core_instance_configuration.worker.id
  size                      = 2

  placement_configurations {
    availability_domain = "Uocm:US-ASHBURN-AD-1"
    primary_subnet_id   = oci_core_subnet.workers.id
  }
}

output "configuration" {
  value = oci_core_instance_configuration.worker.id
}

output "pool" {
  value = oci_core_instance_pool.workers.id
}
