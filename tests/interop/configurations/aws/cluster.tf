variable "network" {
  description = "The outputs of network.tf."
  type        = any
}

resource "aws_eks_cluster" "shop" {
  name     = "shop"
  role_arn = "arn:aws:iam::111122223333:role/eks-cluster"
  vpc_config {
    subnet_ids = var.network.subnets
  }
}

output "cluster" {
  value = aws_eks_cluster.shop.arn
}
