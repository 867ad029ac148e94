"""Which line of HotSpot's source emitted each instruction of a stub."""
