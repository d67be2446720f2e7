resource "oci_core_subnet" "lb" {
  compartment_id = local.compartment
  vcn_id         = oci_core_vcn.main.id
  display_name   = "lb"
  cidr_block     = "10.0.1.0/24"
}

resource "oci_load_balancer_load_balancer" "web" {
  compartment_id = local.compartment
  display_name   = "web"
  shape          = "100Mbps"
  subnet_ids     = [oci_core_subnet.lb.id]
}

resource "oci_load_balancer_backend_set" "web" {
  load_balancer_id = oci_load_balancer_load_balancer.web.id
  name             = "web"
  policy           = "ROUND_ROBIN"

  health_checker {
    protocol = "TCP"
    port     = 8080
  }
}

# for_each puts quotes and brackets into the address, which a printed command must get past the shell.
resource "oci_load_balancer_listener" "web" {
  for_each = { https = 443 }

  load_balancer_id         = oci_load_balancer_load_balancer.web.id
  name                     = each.key
  default_backend_set_name = oci_load_balancer_backend_set.web.name
  port                     = each.value
  protocol                 = "HTTP"

  connection_configuration {
    idle_timeout_in_seconds = 120
  }

  ssl_configuration {
    certificate_ids         = ["ocid1.certificate.oc1.iad.web"]
    verify_peer_certificate = false
  }
}

output "balancer" {
  value = oci_load_balancer_load_balancer.web.id
}
