# For a login on the console, when the image is booted without rvjdk.
if [ -d /usr/lib/jvm/rvjdk ]; then
	export JAVA_HOME=/usr/lib/jvm/rvjdk
	export PATH="$PATH:$JAVA_HOME/bin"
fi
