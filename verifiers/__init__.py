"""The trusted base: claims, the engines that decide them, and certificates."""
