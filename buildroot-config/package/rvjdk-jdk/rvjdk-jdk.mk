################################################################################
#
# rvjdk-jdk
#
################################################################################

RVJDK_JDK_SOURCE =
RVJDK_JDK_LICENSE = GPL-2.0 with Classpath-exception-2.0
RVJDK_JDK_HOME = $(call qstrip,$(BR2_PACKAGE_RVJDK_JDK_HOME))
RVJDK_JDK_PLACE = usr/lib/jvm/rvjdk

# Buildroot strips every program and trims its RPATH. The JDK goes in after
# that, so that it stays the very JDK that was checked, with the symbol table
# that the GDB scripts need.
define RVJDK_JDK_INSTALL_TARGET_CMDS
	test -f "$(RVJDK_JDK_HOME)/lib/server/libjvm.so" || \
		{ echo "BR2_PACKAGE_RVJDK_JDK_HOME is not a JDK: $(RVJDK_JDK_HOME)"; exit 1; }
	ln -sfn ../lib/jvm/rvjdk/bin/java $(TARGET_DIR)/usr/bin/java
endef

# Some of the links in Debian's JDKs lead into other packages, and are left out.
define RVJDK_JDK_COPY
	mkdir -p $(TARGET_DIR)/$(RVJDK_JDK_PLACE)
	(cd "$(RVJDK_JDK_HOME)" && find -L bin conf lib release -type f -print0 | \
		xargs -0 cp -L --parents --preserve=mode,timestamps -t $(TARGET_DIR)/$(RVJDK_JDK_PLACE))
endef
RVJDK_JDK_ROOTFS_PRE_CMD_HOOKS += RVJDK_JDK_COPY

$(eval $(generic-package))
