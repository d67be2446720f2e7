resource "oci_core_subnet" "lb" {
  compartment_id = local.compartment
  vcn_id         = oci_core_vcn.main.id
  display_name   = "lb"
  cidr_block     = "10.0.1.0/24"
}

resource "oci_network_load_balancer_network_load_balancer" "dns" {
  compartment_id = local.compartment
  display_name   = "dns"
  subnet_id      = oci_core_subnet.lb.id
}

resource "oci_network_load_balancer_backend_set" "dns" {
  network_load_balancer_id = oci_network_load_balancer_network_load_balancer.dns.id
  name                     = "dns"
  policy                   = "FIVE_TUPLE"

  health_checker {
    protocol = "TCP"
    port     = 53
  }
}

resource "oci_network_load_balancer_listener" "dns" {
  network_load_balancer_id = oci_network_load_balancer_network_load_balancer.dns.id
  name                     = "dns"
  default_backend_set_name = oci_network_load_balancer_backend_set.dns.name
  port                     = 53
  protocol                 = "UDP"
  udp_idle_timeout         = 60
}
