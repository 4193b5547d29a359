# Installs cleanfw, scans every host and writes one summary. It deletes only with -e cleanfw_clean=true.
#
#   ansible-playbook -i inventory.ini cleanfw.yml -e cleanfw_wheel=/path/to/cleanfw-0.2.0-py3-none-any.whl
#
# The variables are described in docs/unattended.md.
- name: Scan a fleet, and clean it when asked
  hosts: all
  gather_facts: false
  ignore_unreachable: true
  environment: "{{ cleanfw_environment | default({}) }}"
  module_defaults:
    ansible.builtin.command:
      expand_argument_vars: false # a $ in a path is part of its name
  vars:
    # Defaults stand here as filters, since a play's own variables would outrank the inventory's.
    venv: "{{ cleanfw_venv | default(ansible_facts.env.HOME ~ '/.local/share/cleanfw/venv') }}"
    program: "{{ cleanfw_program | default(venv ~ '/bin/cleanfw') }}"
    summary_file: "{{ cleanfw_summary | default(playbook_dir ~ '/cleanfw-summary.json') }}"
    filters: >-
      {{ ['--json', '--older-than', cleanfw_older_than | default('30d') | string]
         + [cleanfw_only | default([])] | flatten | map('regex_replace', '^', '--only=') | list
         + [cleanfw_skip | default([])] | flatten | map('regex_replace', '^', '--skip=') | list }}
    target: "{{ ['--free', cleanfw_free | string] if cleanfw_free is defined else [] }}"
    paths: "{{ ['--', cleanfw_paths | default([])] | flatten }}"

  tasks:
    - name: Visit the host
      block:
        - name: Find the home folder
          ansible.builtin.setup:
            gather_subset: ["!all", "!min", env, python]
          register: contact

        - name: Give up on a host that does not answer
          ansible.builtin.fail:
            msg: "{{ contact.msg }}"
          when: contact is unreachable

        - name: Install
          when: cleanfw_wheel is defined and not ansible_check_mode
          block:
            - name: Make a virtual environment
              ansible.builtin.command:
                argv: ["{{ cleanfw_python | default(ansible_facts.python.executable) }}", -m, venv, "{{ venv }}"]
                creates: "{{ venv }}/bin/pip"

            - name: Copy the wheel
              ansible.builtin.copy:
                src: "{{ cleanfw_wheel }}"
                dest: "{{ venv }}/{{ cleanfw_wheel | basename }}"
                mode: "0644"

            - name: Install the wheel
              ansible.builtin.command:
                argv: "{{ [venv ~ '/bin/python', '-m', 'pip', 'install', '--no-cache-dir', copied] }}"
              vars:
                copied: "{{ venv }}/{{ cleanfw_wheel | basename }}"
              register: installed
              changed_when: "'Successfully installed' in installed.stdout"

        - name: Scan
          ansible.builtin.command:
            argv: "{{ [program, 'scan'] + filters + paths }}"
          register: scan
          changed_when: false
          check_mode: false

        - name: Note what was found
          ansible.builtin.set_fact:
            cleanfw_result:
              totals: "{{ report.totals }}"
              warnings: "{{ report.warnings }}"
              largest: "{{ (report.findings | sort(attribute='bytes', reverse=true))[:10] }}"
              freed_bytes: 0
          vars:
            report: "{{ scan.stdout | from_json }}"

        - name: Clean
          when: cleanfw_clean | default(false) | bool and not ansible_check_mode
          block:
            - name: Delete what is recommended
              ansible.builtin.command:
                argv: "{{ [program, 'clean', '--yes'] + filters + target + paths }}"
              register: clean
              # Status 1 with a result means that an item was skipped, or that the target was not met.
              failed_when: clean.rc not in [0, 1] or not clean.stdout
              changed_when: clean.rc in [0, 1] and clean.stdout != '' and (clean.stdout | from_json)['items'] | length > 0

            - name: Note what was freed
              ansible.builtin.set_fact:
                cleanfw_result: "{{ cleanfw_result | combine(cleaned) }}"
              vars:
                run: "{{ clean.stdout | from_json }}"
                cleaned: >-
                  {{ dict(freed_bytes=run.freed_bytes,
                          complete=clean.rc == 0,
                          not_deleted=run['items'] | rejectattr('status', 'eq', 'deleted') | list,
                          warnings=clean.stderr_lines) }}

      rescue:
        - name: Note what went wrong
          ansible.builtin.set_fact:
            cleanfw_result:
              error: "{{ ansible_failed_task.name }}: {{ ansible_failed_result.stderr | default('') or ansible_failed_result.msg }}"

    - name: Sum up
      run_once: true
      vars:
        results: "{{ ansible_play_hosts_all | map('extract', hostvars, 'cleanfw_result') | list }}"
        reached: "{{ results | rejectattr('error', 'defined') | list }}"
        # One expression, because older releases of Ansible turn a lone number into text.
        summary: >-
          {{ dict(schema=1,
                  reclaimable_bytes=reached | sum(attribute='totals.reclaimable_bytes'),
                  manual_only_bytes=reached | sum(attribute='totals.manual_only_bytes'),
                  freed_bytes=reached | sum(attribute='freed_bytes'),
                  hosts=dict(ansible_play_hosts_all | zip(results))) }}
      block:
        - name: Write the summary
          ansible.builtin.copy:
            content: "{{ summary | to_nice_json }}\n"
            dest: "{{ summary_file }}"
            mode: "0600"
          delegate_to: localhost
          become: false
          check_mode: false
          changed_when: false

        - name: Show the totals
          ansible.builtin.debug:
            msg: >-
              {{ reached | length }} of {{ results | length }} hosts scanned:
              {{ summary.reclaimable_bytes | human_readable }} reclaimable,
              {{ summary.freed_bytes | human_readable }} freed. See {{ summary_file }}

    - name: Fail the hosts that had an error
      ansible.builtin.fail:
        msg: "{{ cleanfw_result.error }}"
      when: cleanfw_result.error is defined
