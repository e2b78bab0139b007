# make install    with PREFIX and DESTDIR; make uninstall undoes it
# make dist       a source archive of the last commit
# make deb        a Debian package
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SHARE = $(DESTDIR)$(PREFIX)/share
# Outside /usr, the loader would not find the library without this or ldconfig.
RPATH = -Wl,-rpath,$${libdir}
PACKAGING := viz/packaging
DEB_ROOT = $(BUILD)/deb/debian/npusim

.PHONY: install uninstall dist deb

install: all
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(PROGRAMS)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" compiler/api/npusim.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(SONAME) $(BUILD)/libnpusim.a
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libnpusim.so"
	install -d "$(DESTDIR)$(PREFIX)/libexec/npusim"
	ln -sf ../../bin/npusim "$(DESTDIR)$(PREFIX)/libexec/npusim/vela"
	for npu in U55 U65; do \
	    ln -sf ../../bin/npusim "$(DESTDIR)$(PREFIX)/libexec/npusim/FVP_Corstone_SSE-300_Ethos-$$npu" || exit; \
	done
	sed -e 's|@RPATH@|$(if $(filter /usr,$(PREFIX)),, $(RPATH))|' \
	    -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBRARIES@|$(LIBRARIES)|' \
	    $(PACKAGING)/npusim.pc.in >$(BUILD)/npusim.pc
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" $(BUILD)/npusim.pc
	for topic in man bash zsh fish; do $(BUILD)/npusim help $$topic >$(BUILD)/npusim.$$topic || exit; done
	install -D -m 644 $(BUILD)/npusim.man "$(SHARE)/man/man1/npusim.1"
	install -D -m 644 $(BUILD)/npusim.bash "$(SHARE)/bash-completion/completions/npusim"
	install -D -m 644 $(BUILD)/npusim.zsh "$(SHARE)/zsh/site-functions/_npusim"
	install -D -m 644 $(BUILD)/npusim.fish "$(SHARE)/fish/vendor_completions.d/npusim.fish"
	for file in $$(find models -type f); do install -D -m 644 $$file "$(SHARE)/npusim/$$file" || exit; done
	for file in README.md CHANGELOG.md LICENSE $$(find docs -type f); do \
	    install -D -m 644 $$file "$(SHARE)/doc/npusim/$$file" || exit; \
	done

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/npusim bin/npusim-view include/npusim.h libexec/npusim share/npusim \
	    share/doc/npusim share/man/man1/npusim.1 share/bash-completion/completions/npusim \
	    share/zsh/site-functions/_npusim share/fish/vendor_completions.d/npusim.fish
	cd "$(DESTDIR)$(LIBDIR)" && rm -f $(SONAME) libnpusim.so libnpusim.a pkgconfig/npusim.pc

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=npusim-$(VERSION)/ -o $(BUILD)/npusim-$(VERSION).tar.gz HEAD

# The viewer's libraries are only recommended, so that a build server need not have them.
deb:
	$(call need,$(BUILD_PACKAGES) dpkg-dev:dpkg-shlibdeps)
	rm -rf $(BUILD)/deb
	@$(MAKE) $(AGAIN) -s install PREFIX=/usr LIBDIR=/usr/lib DESTDIR=$(DEB_ROOT)
	strip --strip-unneeded $(DEB_ROOT)/usr/bin/* $(DEB_ROOT)/usr/lib/$(SONAME)
	strip --strip-debug $(DEB_ROOT)/usr/lib/libnpusim.a
	gzip -9n $(DEB_ROOT)/usr/share/man/man1/npusim.1
	mv $(DEB_ROOT)/usr/share/zsh/site-functions $(DEB_ROOT)/usr/share/zsh/vendor-completions
	install -m 644 LICENSE $(DEB_ROOT)/usr/share/doc/npusim/copyright
	install -m 644 $(PACKAGING)/control $(BUILD)/deb/debian/control
	install -d $(DEB_ROOT)/DEBIAN
	echo 'activate-noawait ldconfig' >$(DEB_ROOT)/DEBIAN/triggers
	echo 'npusim ($(VERSION)) unstable; urgency=medium' >$(BUILD)/deb/debian/changelog
	printf '\n  * See CHANGELOG.md.\n\n -- %s  %s\n' "$$(sed -n 's/^Maintainer: //p' $(PACKAGING)/control)" \
	    "$$(date -R)" >>$(BUILD)/deb/debian/changelog
	cd $(BUILD)/deb && dpkg-shlibdeps debian/npusim/usr/bin/npusim -dRecommends debian/npusim/usr/bin/* && \
	    dpkg-gencontrol -Pdebian/npusim
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)
