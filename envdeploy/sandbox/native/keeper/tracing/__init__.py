"""Recording which files a fork depends on, and finding out later whether they are still the same.

Overlayfs asks its layers for a name from the top down, and lists a folder in all of them. So a top layer that holds
nothing hears of every file that is used, every folder that is listed and every name that is looked for in vain. The
kernel keeps the answers, so each is asked once.
"""
