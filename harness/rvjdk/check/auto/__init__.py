"""`--matrix auto`: asks a JDK what each stub's code depends on, and picks the profiles that reach all of it."""
