# The provider would repeat a refused deletion for up to 20 minutes.
locals {
  patience = "5s"
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
  tags                 = { Name = "main" }
}

resource "aws_subnet" "public" {
  for_each          = { a = "10.0.1.0/24", b = "10.0.2.0/24" }
  vpc_id            = aws_vpc.main.id
  cidr_block        = each.value
  availability_zone = "us-east-1${each.key}"
  tags              = { "kubernetes.io/cluster/shop" = "shared" }
  timeouts { delete = local.patience }
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  timeouts { delete = local.patience }
}

resource "aws_security_group" "nodes" {
  name   = "nodes"
  vpc_id = aws_vpc.main.id
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
  timeouts { delete = local.patience }
}

output "vpc" {
  value = aws_vpc.main.id
}

output "subnets" {
  value = [for subnet in aws_subnet.public : subnet.id]
}

output "gateway" {
  value = aws_internet_gateway.main.id
}

output "nodes" {
  value = aws_security_group.nodes.id
}
