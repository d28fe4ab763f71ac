# shellcheck shell=bash disable=SC2154
# Lays out DeployBench's machine. The importer sets `user`, `code_folder` and `papers` above.
if [[ $code_folder ]]; then
  shopt -s dotglob nullglob
  code=(*)
  held=$(mktemp -d -p .)
  ((${#code[@]} == 0)) || mv -- "${code[@]}" "$held"
  chmod 755 "$held"
  mv -- "$held" "$code_folder"
fi
((${#papers[@]} == 0)) || cp -- "${papers[@]}" .

if [[ $user == [!0-9]* ]] && ! id "$user" >/dev/null 2>&1; then
  useradd --create-home --shell /bin/bash "$user"
  cp -Rn /etc/skel/. "/home/$user" || true # The workspace may lie there, so that root has made the folder already.
  chown -hR "$user:" "/home/$user"
fi

if [[ ! -x /usr/bin/sudo ]]; then
  apt-get update -qq
  apt-get install -y -qq sudo
fi
[[ $user == [!0-9]* ]] || user="#$user"
echo "$user ALL=(ALL:ALL) NOPASSWD: ALL" >/etc/sudoers.d/deploybench
chmod 440 /etc/sudoers.d/deploybench
