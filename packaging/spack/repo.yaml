repo:
  namespace: perigee
