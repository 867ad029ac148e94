include $(sort $(wildcard $(BR2_EXTERNAL_RVJDK_PATH)/package/*/*.mk))
