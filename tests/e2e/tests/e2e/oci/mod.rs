mod balancers;
