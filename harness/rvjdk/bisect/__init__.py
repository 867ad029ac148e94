"""`rvjdk bisect`: the commit that broke a stub."""
